#include "features/cron.h"

#include <gtest/gtest.h>

namespace headrace::testing {
namespace {

// Midnight UTC. An hour later Paris goes from 02:00 to 03:00, and from 03:00 to 02:00.
constexpr int64_t kMarch29Of2026 = 1'774'742'400;
constexpr int64_t kOctober25Of2026 = 1'792'886'400;

/// The minutes after `start` at which the schedule fires, within `hours`.
std::vector<int64_t> Firings(const char* text, int64_t start, int64_t hours) {
  const features::Cron cron(text, TimeZone::Named("Europe/Paris"));
  std::vector<int64_t> minutes;
  for (int64_t second = 0; second < hours * 3600; ++second) {
    if (cron.Fires(start + second)) minutes.push_back(second / 60);
  }
  return minutes;
}

using Minutes = std::vector<int64_t>;

TEST(Cron, ATimeThatComesTwiceFiresOnce) {
  EXPECT_EQ(Firings("0 30 2 * * ?", kOctober25Of2026, 48), (Minutes{30, 24 * 60 + 90}));
}

TEST(Cron, ATimeThatIsSkippedFiresAfterTheGap) {
  EXPECT_EQ(Firings("0 30 2 * * ?", kMarch29Of2026, 48), (Minutes{90, 24 * 60 + 30}));
  EXPECT_EQ(Firings("0 30 1-3 * * ?", kMarch29Of2026, 12), (Minutes{30, 90}));
}

TEST(Cron, AnHourlyScheduleMissesNoHour) {
  for (const int64_t start : {kMarch29Of2026, kOctober25Of2026})
    EXPECT_EQ(Firings("0 30 * * * ?", start, 3), (Minutes{30, 90, 150}));
}

}  // namespace
}  // namespace headrace::testing
