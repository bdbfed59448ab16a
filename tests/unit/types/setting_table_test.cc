#include "types/setting_table.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "base/error.h"
#include "base/log.h"
#include "types/settings.h"

namespace headrace {
namespace {

/// The class of the error, or else the warnings.
std::string Outcome(const std::string& key, const std::string& value) {
  std::string warnings;
  const WarningHandler handler([&](const std::string& text) { warnings += text; });
  try {
    CheckSetting(key, value);
    return warnings;
  } catch (const Error& error) {
    return error.error_class();
  }
}

TEST(SettingTable, MatchesTheReference) {
  const char* path = HEADRACE_TESTS_DIR "/../docs/settings.md";
  if (std::getenv("HEADRACE_UPDATE")) std::ofstream(path) << SettingsReference();
  std::stringstream page;
  page << std::ifstream(path).rdbuf();
  EXPECT_TRUE(page.str() == SettingsReference()) << "run again with HEADRACE_UPDATE=1";
}

TEST(SettingTable, HasTheDefaultsOfTheEngine) {
  for (const auto& [key, value] : Settings().ToConfiguration())
    EXPECT_EQ(DefaultOfSetting(key), value) << key;
  EXPECT_EQ(SettingsFingerprint(Settings().ToConfiguration()), "");
}

TEST(SettingTable, RefusesWhatWouldChangeAnswers) {
  EXPECT_EQ(Outcome("spark.sql.caseSensitive", "true"), "UNSUPPORTED_FEATURE");
  EXPECT_EQ(Outcome("spark.sql.legacy.statisticalAggregate", "true"), "UNSUPPORTED_FEATURE");
  EXPECT_EQ(Outcome("spark.sql.legacy.viewSchemaCompensation", "false"), "UNSUPPORTED_FEATURE");
  EXPECT_EQ(Outcome("spark.databricks.delta.write.txnAppId", "a"), "UNSUPPORTED_FEATURE");
  EXPECT_EQ(Outcome("spark.sql.legacy.timeParserPolicy", "OLD"), "INVALID_OPTION_VALUE");
  EXPECT_EQ(Outcome("spark.sql.session.timeZone", "Mars/Olympus"), "INVALID_TIMEZONE");
}

TEST(SettingTable, PassesDefaultsTuningAndParametersInSilence) {
  EXPECT_EQ(Outcome("spark.sql.caseSensitive", "False"), "");
  EXPECT_EQ(Outcome("spark.sql.legacy.statisticalAggregate", "false"), "");
  EXPECT_EQ(Outcome("spark.sql.legacy.viewSchemaCompensation", "true"), "");
  EXPECT_EQ(Outcome("spark.sql.adaptive.enabled", "false"), "");
  EXPECT_EQ(Outcome("shop.region", "north"), "");
}

TEST(SettingTable, WarnsOnceOfAnUnknownSetting) {
  EXPECT_THAT(Outcome("spark.sql.ansi.enable", "false"),
              testing::EndsWith("did you mean `spark.sql.ansi.enabled`?"));
  EXPECT_EQ(Outcome("spark.sql.ansi.enable", "false"), "");
}

}  // namespace
}  // namespace headrace
