// Gives the decoders and the SQL parser mutated input, which they may only read or refuse. In the
// sanitized build of `./dev fuzz`, inputs that reach new code are kept and mutated further.

#include <gtest/gtest.h>

#include <array>
#include <fstream>
#include <random>

#include "base/log.h"
#include "formats/avro/codec.h"
#include "formats/from_text.h"
#include "formats/json/growing_decoder.h"
#include "formats/protobuf/codec.h"
#include "kernel/parquet/hadoop_lz4.h"
#include "sql/parser.h"
#include "sql/script.h"
#include "support/memory_file_system.h"
#include "types/sized_strings.h"
#include "types/utf8.h"

namespace {

std::array<uint8_t, 1 << 18> reached;
uintptr_t last_block = 0;
size_t edges = 0;

}  // namespace

extern "C" [[gnu::optimize("O2")]] void __sanitizer_cov_trace_pc() {
  const auto block = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  uint8_t& seen = reinterpret_cast<uint8_t*>(&reached)[(block ^ last_block) % sizeof reached];
  last_block = block >> 1;
  edges += !seen;
  seen = 1;
}

namespace headrace::formats {
namespace {

using Inputs = std::vector<std::string>;
using Target = std::function<void(const std::string&)>;

std::string Contents(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string Seed(const std::string& name) { return Contents(HEADRACE_TESTS_DIR "/fuzz/" + name); }

std::string Mutated(const Inputs& corpus, std::mt19937_64& random) {
  constexpr std::string_view kOdd[] = {"\xFF\xFF\xFF\xFF\x0F",
                                       "\xFE\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x01",
                                       "\x80",
                                       "\x7F",
                                       "\"",
                                       "\\u",
                                       "[",
                                       "{",
                                       "<",
                                       "&",
                                       "(",
                                       "'",
                                       "\n",
                                       "-9223372036854775809",
                                       "1e999",
                                       "null"};
  const auto below = [&](size_t count) { return random() % std::max<size_t>(count, 1); };
  std::string input = corpus[below(corpus.size())];
  for (size_t edits = 1 + below(1 + below(4)); edits > 0; --edits) {
    const size_t at = below(input.size());
    const std::string& other = corpus[below(corpus.size())];
    const std::string piece = other.substr(below(other.size()), 1 + below(24));
    switch (below(7)) {
      case 0:
        input.erase(at, below(8) == 0 ? input.npos : 1 + below(8));
        break;
      case 1:
        input.insert(at, kOdd[below(std::size(kOdd))]);
        break;
      case 2:
        for (size_t times = below(32) == 0 ? below(1500) : 1; times > 0; --times)
          input.insert(at, piece);
        break;
      case 3:
        input.replace(at, piece.size(), piece);
        break;
      case 4:
        input.replace(at, 1, 1, static_cast<char>(random()));
        break;
      default:
        if (!input.empty()) input[at] = static_cast<char>(input[at] ^ 1 << below(8));
    }
  }
  return input;
}

void Fuzz(Inputs corpus, const Target& target) {
  const WarningHandler silence([](const std::string&) {});
  for (const std::string& seed : corpus) ASSERT_NO_THROW(target(seed)) << seed;
  const char* seconds = std::getenv("HEADRACE_FUZZ_SECONDS");
  const auto end =
      std::chrono::steady_clock::now() + std::chrono::seconds(seconds ? std::stoi(seconds) : 0);
  std::mt19937_64 random(seconds ? std::random_device()() : 1);
  const std::string name = ::testing::UnitTest::GetInstance()->current_test_info()->name();
  size_t runs = 0;
  for (; runs < 300 || std::chrono::steady_clock::now() < end; ++runs) {
    const std::string input = Mutated(corpus, random);
    if (seconds) std::ofstream(name + ".last", std::ios::binary) << input;
    const size_t edges_before = edges;
    try {
      target(input);
    } catch (const Error& error) {
      ASSERT_FALSE(error.Is("INTERNAL_ERROR")) << error.message() << "\n" << input;
    }
    if (edges > edges_before && input.size() < 8192) corpus.push_back(input);
  }
  if (seconds) fmt::print("{}: {} inputs, {} kept\n", name, runs, corpus.size());
}

/// Touches every value, in the ways that a query may.
void Use(const kernel::Batch& batch) {
  static const JsonWriter writer = JsonWriter::KeepingNulls();
  const kernel::Batch copy = batch.Clone();
  std::string text;
  for (size_t i = 0; i < copy.columns(); ++i) {
    const kernel::ColumnView column = copy.View(i);
    for (size_t row = 0; row < copy.rows(); ++row) writer.Append(column, row, text);
  }
}

kernel::Batch OneRow(const DataType& type, const std::function<void(kernel::ColumnWriter&)>& fill) {
  kernel::Batch batch({type});
  kernel::ColumnWriter out = batch.Writer(0);
  fill(out);
  batch.SetRows(1);
  Use(batch);
  return batch;
}

kernel::Batch Decode(const BytesDecoderPtr& strict, RecordFormat format, const std::string& bytes) {
  const auto decoder = FollowingMode(strict, format, {{"mode", "PERMISSIVE"}});
  // Without a string's spare room, reading past the end is caught.
  const std::vector<char> exact(bytes.begin(), bytes.end());
  return OneRow(decoder->type(),
                [&](auto& out) { decoder->Decode({exact.data(), exact.size()}, out, 0); });
}

void Encode(const BytesEncoderPtr& encoder, const kernel::Batch& batch) {
  std::string bytes;
  if (!batch.View(0).IsNull(0)) encoder->Encode(batch.View(0), 0, bytes);
}

void FuzzFiles(const char* name, Inputs seeds, const Options& options = {}) {
  const auto files = std::make_shared<testing::MemoryFileSystem>();
  const kernel::Engine engine(files, {});
  const auto format = FormatNamed(name).make(engine, {options});
  const auto file_of = [&](const std::string& bytes) {
    files->Put("/file", bytes);
    return FilePart{*files->Stat("/file"), 0, std::ssize(bytes)};
  };
  const Schema usual = format->Settle({{format->Infer(file_of(seeds[0]))}});
  Fuzz(std::move(seeds), [&](const std::string& bytes) {
    if (bytes.empty()) return;
    const FilePart part = file_of(bytes);
    format->WhyIncomplete(part.file);
    const Schema schema = bytes.size() % 2 ? usual : format->Settle({{format->Infer(part)}});
    format->CheckSchema(schema);
    const auto reader =
        format->Read(part, {schema, std::vector(schema.size(), true), {}, true, true});
    for (int batches = 0; batches < 10; ++batches) {
      const kernel::Batch* batch = reader->Next();
      if (!batch) break;
      Use(*batch);
    }
  });
}

TEST(Fuzz, AvroRecords) {
  const std::string text = Seed("ride.avsc");
  const auto decoder = avro::MakeDecoder(text, {});
  const auto skipper = avro::MakeDecoder(text, {{"avroSchema", Seed("reader.avsc")}});
  const auto encoder = avro::MakeEncoder(decoder->type(), avro::AvroSchema::Parse(text));
  Fuzz({Seed("ride.datum")}, [&](const std::string& bytes) {
    Decode(skipper, RecordFormat::kAvro, bytes);
    Encode(encoder, Decode(decoder, RecordFormat::kAvro, bytes));
  });
}

TEST(Fuzz, AvroSchemas) {
  const std::string writer = Seed("ride.avsc");
  const std::string datum = Seed("ride.datum");
  Fuzz({writer, Seed("reader.avsc")}, [&](const std::string& text) {
    Options options{{"recursiveFieldMaxDepth", "2"}};
    Decode(avro::MakeDecoder(text, options), RecordFormat::kAvro, datum);
    options.Set("avroSchema", text);
    Decode(avro::MakeDecoder(writer, options), RecordFormat::kAvro, datum);
  });
}

void ReadTrip(const protobuf::SchemaPtr& schema, const std::string& bytes) {
  const Options options{{"unwrap.primitive.wrapper.types", bytes.size() % 2 ? "true" : "false"},
                        {"emit.default.values", bytes.size() % 3 ? "true" : "false"}};
  const auto decoder = protobuf::MakeDecoder(schema, schema->Find("Trip"), options);
  Encode(protobuf::MakeEncoder(decoder->type(), schema, schema->Find("Trip")),
         Decode(decoder, RecordFormat::kProtobuf, bytes));
}

protobuf::SchemaPtr Compiled(const std::string& text) {
  return protobuf::ProtoSchema::Load(protobuf::CompileProto("trip", [&](const std::string& name) {
    return name == "trip" ? std::optional(protobuf::ProtoFile{text}) : std::nullopt;
  }));
}

TEST(Fuzz, ProtobufRecords) {
  Fuzz({Seed("trip.message")}, std::bind_front(ReadTrip, Compiled(Seed("trip.proto"))));
}

TEST(Fuzz, ProtobufSchemas) {
  Fuzz({Seed("trip.proto")},
       [bytes = Seed("trip.message")](auto& text) { ReadTrip(Compiled(text), bytes); });
}

TEST(Fuzz, AvroFiles) { FuzzFiles("avro", {Seed("rides.avro"), Seed("rides.deflate.avro")}); }
TEST(Fuzz, OrcFiles) { FuzzFiles("orc", {Seed("rides.orc")}); }
TEST(Fuzz, XmlFiles) { FuzzFiles("xml", {Seed("rides.xml")}, {{"rowTag", "ride"}}); }
TEST(Fuzz, CsvFiles) { FuzzFiles("csv", {Seed("rides.csv")}, {{"multiLine", "true"}}); }
TEST(Fuzz, CsvLines) { FuzzFiles("csv", {Seed("rides.csv"), "a,b\n\"x\n\"\"y\",\"z\\\"\n"}); }
TEST(Fuzz, JsonFiles) { FuzzFiles("json", {Seed("rides.json")}, {{"allowComments", "true"}}); }
TEST(Fuzz, JsonDocuments) { FuzzFiles("json", {Seed("rides.json")}, {{"multiLine", "true"}}); }

TEST(Fuzz, ParquetPagesInHadoopLz4) {
  const std::string file = Seed("legacy.lz4.parquet");
  Fuzz({file.substr(4)}, [](const std::string& chunk) {
    try {
      kernel::parquet::Bytes pages;
      kernel::parquet::AppendUnpacked(chunk, pages);
    } catch (const std::exception&) {  // The reader names the file in an Error.
    }
  });
}

TEST(Fuzz, SizedStringTypes) {
  const std::string text =
      "struct<`a b`: array<char(2)> /* > */, m map<varchar(1), int> comment 'x'>";
  const DataType type = sql::ParseTypeOrSchema(text);
  Fuzz({text}, [&](const std::string& other) { StringSizes::Parse(other, type).ToString(type); });
}

TEST(Fuzz, TextRecords) {
  const DataType flat =
      sql::ParseTypeOrSchema("id INT, price DECIMAL(5, 2), at TIMESTAMP, note STRING");
  const DataType nested = sql::ParseTypeOrSchema(
      "id INT, price DECIMAL(5, 2), at TIMESTAMP, stops ARRAY<STRUCT<km: DOUBLE>>, tolls "
      "MAP<STRING, INT>");
  const std::array decoders = {MakeCsvDecoder(flat, {}, {}), MakeJsonDecoder(nested, {}, {}),
                               MakeXmlDecoder(nested, {}, {})};
  Schema rescuing = nested.fields();
  rescuing.push_back({"rest", TypeId::kString});
  GrowingJsonDecoder growing({nested.fields(), false, true}, {}, {});
  GrowingJsonDecoder::Met met;
  Inputs seeds;
  for (const char* name : {"rides.csv", "rides.json", "rides.xml"})
    std::ranges::copy(SplitText(Seed(name), '\n'), std::back_inserter(seeds));
  Fuzz(seeds, [&](const std::string& bytes) {
    const std::string text = RepairUtf8(bytes);
    for (const auto& decoder : decoders)
      OneRow(decoder == decoders[0] ? flat : nested,
             [&](auto& out) { decoder->Decode(text, out, 0); });
    OneRow(DataType::Struct(rescuing), [&](auto& out) { growing.Decode(text, out, 0, met); });
  });
}

void ParseAll(const std::string& text) {
  sql::Script script(text, "fuzz.sql");
  while (script.Next({})) continue;
}

TEST(Fuzz, Sql) {
  Inputs seeds = SplitText(Seed("statements.sql"), '\n');
  for (const auto& file :
       std::filesystem::recursive_directory_iterator(HEADRACE_TESTS_DIR "/sql")) {
    if (file.path().extension() != ".test") continue;
    for (const std::string& line : SplitText(Contents(file), '\n')) {
      try {
        if (line.starts_with("SELECT") || line.starts_with("WITH"))
          ParseAll(seeds.emplace_back(line));
      } catch (const Error&) {
        seeds.pop_back();
      }
    }
  }
  Fuzz(std::move(seeds), ParseAll);
}

/// An input is a pattern, `|` and a text.
TEST(Fuzz, DatePatterns) {
  const TimeZone zone = TimeZone::Named("America/Los_Angeles");
  Fuzz({"EEE, d MMM yy hh:mm:ss.SSS a z|Sun, 5 Jan 20 01:02:03.4 PM GMT-3:30",
        "G YYYY ww u DDD kK XXX Z|AD 2020 23 3 155 241 +01:00 -0800", "yyyyMMdd'T'HH|20200105T01"},
       [&](const std::string& input) {
         const size_t bar = std::min(input.find('|'), input.size());
         const DateTimePattern pattern(input.substr(0, bar),
                                       static_cast<PatternRules>(input.size() % 3));
         const std::string text = input.substr(std::min(bar + 1, input.size()));
         std::string written;
         pattern.ParseDate(text);
         pattern.Format(pattern.ParseTimestamp(text, zone).value_or(0), zone, written);
       });
}

}  // namespace
}  // namespace headrace::formats
