#include <gmock/gmock.h>

#include <random>

#include "connectors/files/landing_zone.h"
#include "formats/file_format.h"
#include "sql/parser.h"

namespace headrace::testing {
namespace {

/// Reads the file `name` in parts of `step` bytes.
std::string ReadInParts(const LandingZone& zone, const std::string& name, const Options& options,
                        int64_t step) {
  const auto format = formats::FormatNamed(formats::FormatOfFile(name))
                          .make(zone.engine(), {.options = options, .schema_given = true});
  const storage::FileInfo file = *zone.engine().files().Stat(zone.path() + "/in/" + name);
  const Schema schema = sql::ParseSchema("a INT, s STRING, _corrupt_record STRING");
  std::string rows;
  for (int64_t begin = 0; begin < file.size; begin += step) {
    const formats::FilePart part{file, begin, std::min(begin + step, file.size)};
    rows +=
        JsonLines(*format->Read(part, {.schema = schema, .wanted = {true, true, true}}), schema);
  }
  return rows;
}

/// A line as a file has it, and the row that it gives.
struct Sample {
  std::string line;
  std::string row;
};

void ExpectSameRowsInAnyParts(const std::string& name, const std::string& head,
                              const Options& options, std::vector<Sample> samples,
                              const std::vector<std::string>& line_ends = {"\n", "\r\n", "\r",
                                                                           "\n\n"}) {
  std::mt19937 random(7);
  for (const auto& [lines, steps] : {std::pair(30, std::vector{1, 2, 3, 7, 50}),
                                     std::pair(12'000, std::vector{70'001, 1 << 30})}) {
    std::string text = head;
    std::string rows;
    for (int i = 0; i < lines; ++i) {
      const Sample& sample = samples[random() % samples.size()];
      text += sample.line + line_ends[random() % line_ends.size()];
      rows += sample.row + "\n";
    }
    LandingZone zone;
    zone.Write(name, text);
    for (const int step : steps)
      EXPECT_TRUE(ReadInParts(zone, name, options, step) == rows) << step;
  }
}

TEST(Parts, AnySizeGivesTheSameJsonRows) {
  std::vector<Sample> samples = {{R"({"a":1,"s":"é€ and more than twelve bytes"})",
                                  R"({"a":1,"s":"é€ and more than twelve bytes"})"},
                                 {R"( { "s" : "\"" , "x":[{}] } )", R"({"s":"\""})"},
                                 {R"([{"a":2},{"a":3}])", "{\"a\":2}\n{\"a\":3}"},
                                 {R"({'a':4})", R"({"a":4})"},
                                 {R"({"a":)", R"({"_corrupt_record":"{\"a\":"})"},
                                 {R"(5})", R"({"_corrupt_record":"5}"})"}};
  ExpectSameRowsInAnyParts("1.json", "\uFEFF", {}, samples);
  samples.push_back({R"({"s":"open)", R"({"_corrupt_record":"{\"s\":\"open"})"});
  ExpectSameRowsInAnyParts("1.json", "", {}, samples);
}

TEST(Parts, AnySizeGivesTheSameCsvRows) {
  ExpectSameRowsInAnyParts(
      "1.csv", "\uFEFFtitle\r\n\na,s\n", {{"header", "true"}, {"skipRows", "1"}},
      {{"1,é€ and more than twelve bytes", R"({"a":1,"s":"é€ and more than twelve bytes"})"},
       {R"(,"x,\"y")", R"({"s":"x,\"y"})"},
       {"2", R"({"a":2,"_corrupt_record":"2"})"}});
}

TEST(Parts, AnySizeKeepsLineBreaksInQuotes) {
  ExpectSameRowsInAnyParts("1.csv", "a,s\n", {{"header", "true"}},
                           {{"1,plain", R"({"a":1,"s":"plain"})"},
                            {"2,\"x\r\n3,\"\"y\"\"\n\nz\"", R"({"a":2,"s":"x\n3,\"y\"\n\nz"})"},
                            {"4,\"ends in a break\n\"", R"({"a":4,"s":"ends in a break\n"})"},
                            {R"(5,"a,b")", R"({"a":5,"s":"a,b"})"}},
                           {"\n", "\r\n"});
}

TEST(Parts, ACellTooLongToFindIsRefused) {
  LandingZone zone;
  std::string cell;
  for (int i = 0; i < 50'000; ++i) cell += "line\n";
  zone.Write("1.csv", "1,\"" + cell + "\"\n");
  EXPECT_THAT(ErrorOf([&] { ReadInParts(zone, "1.csv", {}, 200'000); }),
              ::testing::HasSubstr("multiLine"));
}

TEST(Parts, RecordsMaySpanBlocks) {
  LandingZone zone;
  const std::string cell = std::string(100'000, 'x') + "é\n" + std::string(100'000, 'y');
  std::string row = R"({"a":1,"s":")" + cell + "\"}";
  row.replace(row.find('\n'), 1, "\\n");
  zone.Write("1.csv", fmt::format("1,\"{0}\"\n1,\"{0}\"", cell));
  zone.Write("1.json", fmt::format("[{0},{0}]", row));
  for (const char* name : {"1.csv", "1.json"}) {
    EXPECT_TRUE(ReadInParts(zone, name, {{"multiLine", "true"}}, 1 << 30) ==
                fmt::format("{0}\n{0}\n", row))
        << name;
  }
}

TEST(Parts, ALaterPartKnowsItsLineNumbers) {
  LandingZone zone;
  zone.Write("1.json", "{}\r\n\n{}\r{}\nbad\n");
  EXPECT_THAT(ErrorOf([&] { ReadInParts(zone, "1.json", {{"mode", "FAILFAST"}}, 2); }),
              ::testing::HasSubstr("line 5"));
}

}  // namespace
}  // namespace headrace::testing
