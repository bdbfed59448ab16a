#include <gmock/gmock.h>

#include "kernel/parquet_reader.h"
#include "kernel/parquet_writer.h"
#include "support/fixtures.h"
#include "support/random_values.h"

namespace headrace::kernel {
namespace {

using ::testing::HasSubstr;
using testing::LocalEngine;
using testing::Rows;

std::string Encode(const Schema& schema, const Rows& rows) {
  std::string bytes;
  ParquetWriter writer(schema, "snappy", [&](std::string_view more) { bytes += more; });
  for (const Batch& batch : BatchesOf(FieldTypes(schema), rows)) writer.Append(batch);
  writer.Finish();
  return bytes;
}

class ParquetTest : public ::testing::Test {
 protected:
  ParquetFile Open(const std::string& bytes) {
    LocalEngine().files().Put(dir_ / "f.parquet", bytes);
    return ParquetFile(LocalEngine(), dir_ / "f.parquet");
  }

  static Rows Read(const ParquetFile& file, const Schema& wanted) {
    return testing::Drain(*file.Read(wanted, 0, file.row_groups().size()));
  }

  testing::TempDir dir_;
};

TEST_F(ParquetTest, RandomRowsComeBack) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    testing::RandomValues random(seed);
    const Schema schema = random.Fields(4, 3);
    const Rows rows = random.RowsOf(schema, seed % 6 == 0 ? 4500 : 40);
    const ParquetFile file = Open(Encode(schema, rows));
    EXPECT_EQ(DataType::Struct(file.schema()).ToString(), DataType::Struct(schema).ToString());
    EXPECT_TRUE(Read(file, schema) == rows) << "seed " << seed;
  }
}

TEST_F(ParquetTest, MatchesNestedFieldsByNameAndWidens) {
  const auto list_of = [](Schema fields) { return DataType::Array(DataType::Struct(fields)); };
  const ParquetFile file = Open(Encode(
      {{"day", TypeId::kDate}, {"l", list_of({{"a", TypeId::kInt}, {"b", TypeId::kString}})}},
      {{1, Value::Items{Value::Items{7, "x"}}}}));
  const Schema wanted = {
      {"L", list_of({{"b", TypeId::kString}, {"c", TypeId::kDate}, {"a", TypeId::kDouble}})},
      {"gone", TypeId::kInt},
      {"day", TypeId::kTimestampNtz}};
  EXPECT_EQ(Read(file, wanted),
            (Rows{{Value::Items{Value::Items{"x", {}, 7.0}}, {}, int64_t{86'400'000'000}}}));
  EXPECT_EQ(Read(file, {}), Rows(1));
}

TEST_F(ParquetTest, RefusesANarrowerType) {
  const ParquetFile file = Open(Encode({{"n", TypeId::kLong}}, {{1}}));
  EXPECT_THAT(testing::ErrorOf([&] { Read(file, {{"n", TypeId::kInt}}); }),
              HasSubstr("`n` is stored as BIGINT and cannot be read as INT"));
}

TEST_F(ParquetTest, RepairsBytesThatAreNotText) {
  const ParquetFile file = Open(Encode({{"b", TypeId::kBinary}}, {{"\xFF"}}));
  EXPECT_EQ(Read(file, {{"b", TypeId::kString}}).at(0).at(0).text(), "\uFFFD");
}

TEST_F(ParquetTest, NamesACutFile) {
  const std::string bytes = Encode({{"n", TypeId::kLong}}, {{1}});
  EXPECT_THAT(testing::ErrorOf([&] { Open(bytes.substr(0, bytes.size() - 5)); }),
              HasSubstr("FAILED_READ_FILE: cannot read the Parquet file " + dir_ / "f.parquet"));
}

}  // namespace
}  // namespace headrace::kernel
