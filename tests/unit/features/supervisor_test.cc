#include "features/supervisor.h"

#include <gmock/gmock.h>

#include <latch>

#include "base/backoff.h"
#include "base/log.h"
#include "storage/local_file_system.h"
#include "support/fixtures.h"

namespace headrace::features {
namespace {

using ::testing::ElementsAre;

class Supervisors : public ::testing::Test {
 protected:
  testing::TempDir folder_;
  warehouse::Warehouse warehouse_{storage::LocalFileSystem(), folder_.path()};
};

TEST_F(Supervisors, OneHoldsALockUntilItIsDestroyed) {
  Supervisor second(warehouse_, "@a", {});
  {
    Supervisor first(warehouse_, "@a", {});
    EXPECT_TRUE(first.TryLock());
    first.Stop();
    EXPECT_FALSE(second.TryLock());
    EXPECT_FALSE(Supervisor::IsLocked(warehouse_, "@b"));
  }
  EXPECT_TRUE(second.TryLock());
}

TEST_F(Supervisors, OnlyATaskOfAnotherVersionStartsAgain) {
  std::latch first_two(2), third(1);
  std::vector<std::string> ended;
  const auto task = [&](const std::string& version, std::latch& started) {
    return Supervisor::Task{version, [&, version](const std::stop_token& stop) {
                              started.count_down();
                              SleepFor(std::chrono::hours(1), stop);
                              ended.push_back(version);
                            }};
  };
  Supervisor supervisor(warehouse_, "@a", {});
  supervisor.Keep({{"a", task("a1", first_two)}, {"b", task("b1", first_two)}});
  first_two.wait();
  supervisor.Keep({{"a", task("a1", first_two)}, {"b", task("b2", third)}});
  third.wait();
  EXPECT_THAT(ended, ElementsAre("b1"));
  supervisor.Keep({{"b", task("b2", third)}});
  supervisor.Stop();
  EXPECT_THAT(ended, ElementsAre("b1", "a1", "b2"));
}

TEST_F(Supervisors, PollingGoesOnAfterAFailure) {
  std::vector<std::string> warnings;
  const WarningHandler handler([&](const std::string& text) { warnings.push_back(text); });
  std::latch recovered(1);
  int ticks = 0;
  Supervisor supervisor(warehouse_, "@a", {});
  supervisor.Poll("the host", [&] {
    if (++ticks == 1) throw Error("BROKEN", "for now");
    if (ticks == 2) recovered.count_down();
  });
  recovered.wait();
  supervisor.Stop();
  EXPECT_THAT(warnings, ElementsAre("the host: BROKEN: for now; it starts again in 1 s"));
}

}  // namespace
}  // namespace headrace::features
