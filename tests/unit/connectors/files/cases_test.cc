// Runs the cases of tests/files/*.yml, whose form tests/files/README.md describes.

#include <gmock/gmock.h>
#include <yaml-cpp/yaml.h>

#include "connectors/files/landing_zone.h"

namespace headrace::testing {
namespace {

using ::testing::HasSubstr;
using Reader = connectors::FileSourceSpec::Reader;
using Texts = std::vector<std::string>;

std::string Text(const YAML::Node& node) {
  if (!node || !node.Tag().ends_with(":binary")) return node.as<std::string>("");
  const auto bytes = node.as<YAML::Binary>();
  return {bytes.data(), bytes.data() + bytes.size()};
}

connectors::FileSourceSpec SpecOf(const YAML::Node& test, const YAML::Node& step,
                                  const LandingZone& zone) {
  Options options;
  for (const YAML::Node& given : {test["options"], step["options"]}) {
    for (const auto& entry : given) options.Set(Text(entry.first), Text(entry.second));
  }
  connectors::FileSourceSpec spec = zone.Spec(options, test["path"].as<std::string>("in"));
  if (Text(test["reader"]) == "cloud_files") spec.reader = Reader::kCloudFiles;
  if (Text(test["reader"]) == "spark") spec.reader = Reader::kSpark;
  return spec;
}

void RunStep(const YAML::Node& test, const YAML::Node& step, LandingZone& zone) {
  for (const auto& file : step["files"]) {
    file.second.IsNull() ? zone.Remove(Text(file.first))
                         : zone.Write(Text(file.first), Text(file.second));
  }
  const auto spec = SpecOf(test, step, zone);
  const auto select = test["select"].as<Texts>(Texts());
  std::string rows;
  const std::string error = ErrorOf(
      [&] { rows = test["updates"] ? zone.Update(spec, select) : zone.Read(spec, select); });
  for (const std::string& part : step["error"].as<Texts>(Texts{"no error"}))
    ASSERT_THAT(error, HasSubstr(part));
  if (step["error"]) return;
  EXPECT_EQ(rows, Text(step["rows"]));
  if (step["columns"]) {
    EXPECT_EQ(zone.columns(), "struct<" + Text(step["columns"]) + ">");
  }
  std::vector<::testing::Matcher<std::string>> warnings;
  for (const std::string& part : step["warnings"].as<Texts>(Texts()))
    warnings.push_back(HasSubstr(part));
  EXPECT_THAT(zone.warnings(), ::testing::UnorderedElementsAreArray(warnings));
}

TEST(FileCases, AllPass) {
  int count = 0;
  for (const auto& file : std::filesystem::directory_iterator(HEADRACE_TESTS_DIR "/files")) {
    if (file.path().extension() != ".yml") continue;
    for (const auto& entry : YAML::LoadFile(file.path())) {
      SCOPED_TRACE(file.path().filename().string() + ": " + Text(entry.first));
      const YAML::Node test = entry.second;
      LandingZone zone;
      if (!test["updates"]) RunStep(test, test, zone);
      for (const YAML::Node& update : test["updates"]) RunStep(test, update, zone);
      ++count;
    }
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace headrace::testing
