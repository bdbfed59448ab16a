// A stream knows a file by where it lies, however a query spells that and wherever it moves.

#include <gmock/gmock.h>

#include <fstream>

#include "connectors/files/landing_zone.h"
#include "dataflow/kinship.h"

namespace headrace::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string Row(int a) { return fmt::format("{{\"a\":{}}}\n", a); }

/// With a folder of schemas for each spelling, as in a flow's checkpoint.
std::string Update(LandingZone& zone, const std::string& path) {
  connectors::FileSourceSpec spec = zone.Spec({{"format", "json"}}, path);
  spec.schema_folder += "/" + storage::PathSegment(path);
  return zone.Update(spec);
}

TEST(FileIdentity, OutlastsEachSpelling) {
  LandingZone zone;
  fs::create_directory_symlink("in", zone.path() + "/link");
  int a = 0;
  for (const std::string& path :
       std::vector<std::string>{"in/x", "in/x/*.json", "./in//x/", "in", zone.path() + "/in/x",
                                "link/x", "i?/*/*", "in/x/../x", "in/{x,y}", "in/x"}) {
    ++a;
    zone.Write(fmt::format("x/{}.json", a), Row(a));
    EXPECT_EQ(Update(zone, path), Row(a)) << path;
  }
  EXPECT_EQ(Update(zone, "in/x/3.json"), "");
}

TEST(FileIdentity, TellsFilesOfOneNameApart) {
  LandingZone zone;
  zone.Write("x/1.json", Row(1));
  zone.Write("y/1.json", Row(2));
  zone.Write("1.json", Row(3));
  EXPECT_EQ(Update(zone, "in/x"), Row(1));
  EXPECT_EQ(Update(zone, "in/y"), Row(2));
  EXPECT_EQ(Update(zone, "in"), Row(3));
  EXPECT_EQ(Update(zone, "in/x"), "");
}

TEST(FileIdentity, FollowsLinksToTheirFiles) {
  LandingZone zone;
  zone.Write("x/1.json", Row(1));
  zone.Write("y/1.json", Row(2));
  const fs::path current = zone.path() + "/current";
  fs::create_directory_symlink("in/x", current);
  fs::create_symlink("1.json", zone.path() + "/in/x/latest.json");
  EXPECT_EQ(Update(zone, "current"), Row(1));
  fs::remove(current);
  fs::create_directory_symlink("in/y", current);
  EXPECT_EQ(Update(zone, "current"), Row(2));
  EXPECT_EQ(Update(zone, "in"), "");
}

TEST(FileIdentity, OutlastsAMoveAndACopyOfTheProject) {
  LandingZone zone;
  zone.Write("1.json", Row(1));
  EXPECT_EQ(Update(zone, zone.path() + "/in"), Row(1));
  zone.Move();
  zone.Write("2.json", Row(2));
  EXPECT_EQ(Update(zone, zone.path() + "/in"), Row(2));
  const std::string second = zone.path();
  zone.Move();
  fs::copy(zone.path(), second, fs::copy_options::recursive);
  zone.Write("3.json", Row(3));
  EXPECT_EQ(Update(zone, "in"), Row(3));
}

TEST(FileIdentity, KeepsTheSchemaOfTheSameFilesOnly) {
  LandingZone zone;
  zone.Write("day=1/a1.json", R"({"a":"text","gone":1})");
  Update(zone, "in");
  const std::string columns = zone.columns();
  zone.Remove("day=1/a1.json");
  zone.Write("day=1/a2.json", Row(2));
  EXPECT_EQ(Update(zone, "in/day=1/a*"), "{\"a\":\"2\",\"day\":1}\n");
  EXPECT_EQ(zone.columns(), columns);

  LandingZone other;
  other.Write("a.json", Row(1));
  other.Write("b.json", R"({"b":1})");
  Update(other, "in/a*");
  Update(other, "in/b*");
  EXPECT_EQ(other.columns(), "struct<b:bigint,_rescued_data:string>");
}

TEST(FileIdentity, GoesOnFromAListOfTheFirstVersion) {
  LandingZone zone;
  zone.Write("x/1.json", Row(1));
  zone.Write("1.json", Row(2));
  const std::string folder = zone.path() + "/sources/" + storage::PathSegment("in/x/*.json");
  zone.engine().files().Put(folder + "/seen-1", "headrace seen files 1: 1\n8 1000000 1.json\n");
  connectors::FileSourceSpec spec = zone.Spec({{"format", "json"}});
  spec.streaming = true;
  const kernel::SourcePtr source = connectors::OpenFiles(zone.engine(), spec);
  const auto& stream = dynamic_cast<const dataflow::StreamSource&>(*source);
  const auto slice = stream.Open(dataflow::Position{"{}", {"seen-1"}}, folder)->Next();
  const std::vector<kernel::Split> splits = slice->rows->Splits({.columns = {0}});
  ASSERT_EQ(splits.size(), 1);
  EXPECT_EQ(JsonLines(*splits[0].open(), {source->schema()[0]}), Row(2));
  EXPECT_FALSE(stream.Open(slice->end, folder)->Next());

  const auto kinship = [&](const std::string& path, const dataflow::Position& position) {
    spec.path = path;
    const kernel::SourcePtr other = connectors::OpenFiles(zone.engine(), spec);
    return dynamic_cast<const dataflow::RecognizesPositions&>(*other).KinshipWith(position, folder);
  };
  EXPECT_EQ(kinship("./in/", slice->end), dataflow::Kinship::kSame);
  EXPECT_EQ(kinship("in/x", slice->end), dataflow::Kinship::kOverlapping);
  EXPECT_EQ(kinship("in/1*", {"{}", {"seen-1"}}), dataflow::Kinship::kSameKind);
  EXPECT_EQ(kinship("in", {"{}"}), dataflow::Kinship::kNone);
}

TEST(FileStream, LeavesAFileThatIsOpenForWriting) {
  LandingZone zone;
  zone.Write("1.json", Row(1));
  std::ofstream open(zone.path() + "/in/2.json");
  open << Row(2) << std::flush;
  EXPECT_EQ(Update(zone, "in"), Row(1));
  EXPECT_THAT(zone.warnings(), ElementsAre(HasSubstr("open for writing")));
  EXPECT_EQ(Update(zone, "in"), "");
  open << Row(3);
  open.close();
  EXPECT_EQ(Update(zone, "in"), Row(2) + Row(3));
}

}  // namespace
}  // namespace headrace::testing
