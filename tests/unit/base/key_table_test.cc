#include "base/key_table.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "base/log.h"
#include "base/warning_list.h"

namespace headrace {
namespace {

using testing::ElementsAre;

constexpr KeyRule kRules[] = {Refused("old.*"),
                              Honoured("old.size"),
                              Harmless("verbose"),
                              Honoured("mode", "STRICT").OneOf("STRICT|LOOSE"),
                              Harmless("buffer.*.bytes"),
                              Refused("locale", "en-US|en"),
                              Refused("password").Note("use a secret")};

std::string Outcome(std::string_view key, std::string_view value,
                    UnknownKey unknown = UnknownKey::kRefuse) {
  try {
    KeyTable("option", {kRules}, unknown).Check(key, value);
    return "passes";
  } catch (const Error& error) {
    return fmt::format("{}: {} ({})", error.error_class(), error.message(), error.hint());
  }
}

TEST(KeyTable, PassesWhatIsHonouredOrHarmless) {
  EXPECT_EQ(Outcome("MODE", " loose"), "passes");
  EXPECT_EQ(Outcome("buffer.read.ahead.Bytes", "1"), "passes");
  EXPECT_EQ(Outcome("old.size", "1"), "passes");
  EXPECT_EQ(Outcome("locale", "EN"), "passes");
}

TEST(KeyTable, RefusesByName) {
  EXPECT_EQ(Outcome("mode", "lax"),
            "INVALID_OPTION_VALUE: `mode` must be STRICT or LOOSE, not 'lax' ()");
  EXPECT_EQ(Outcome("locale", "fr"),
            "UNSUPPORTED_FEATURE: Headrace does not support the option `locale` with the value "
            "'fr' (it can only be en-US or en)");
  EXPECT_EQ(Outcome("password", "swordfish"),
            "UNSUPPORTED_FEATURE: Headrace does not support the option `password` (use a secret)");
  EXPECT_EQ(Outcome("old.shape", "1"),
            "UNSUPPORTED_FEATURE: Headrace does not support the option `old.shape` ()");
  EXPECT_EQ(Outcome("mod", "1"), "UNKNOWN_OPTION: there is no option `mod` (did you mean `mode`?)");
}

TEST(KeyTable, WarnsOnceOfAnUnknownKey) {
  std::vector<std::string> warnings;
  const WarningHandler handler([&](const std::string& text) { warnings.push_back(text); });
  EXPECT_EQ(Outcome("colour", "1", UnknownKey::kPass), "passes");
  EXPECT_EQ(Outcome("verbos", "1", UnknownKey::kWarn), "passes");
  EXPECT_EQ(Outcome("VERBOS", "2", UnknownKey::kWarn), "passes");
  EXPECT_THAT(warnings, ElementsAre("the option `verbos` is unknown and has no effect; did you "
                                    "mean `verbose`?"));
}

TEST(KeyTable, RefusesATypoOfAKeyThatHasAnEffect) {
  EXPECT_EQ(Outcome("locals", "1", UnknownKey::kWarn),
            "UNKNOWN_OPTION: there is no option `locals` (did you mean `locale`?)");
}

TEST(KeyTable, TellsEachListenerOfAnUnknownKey) {
  const WarningHandler quiet([](const std::string&) {});
  for (int call = 0; call < 2; ++call) {
    WarningList warnings;
    const WarningScope scope(warnings.listener());
    for (int use = 0; use < 2; ++use) Outcome("flavour", "1", UnknownKey::kWarn);
    EXPECT_THAT(warnings.Take(), ElementsAre("the option `flavour` is unknown and has no effect"));
  }
}

}  // namespace
}  // namespace headrace
