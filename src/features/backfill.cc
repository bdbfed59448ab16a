#include "features/backfill.h"

#include "features/columns.h"
#include "features/queries.h"
#include "sql/script.h"
#include "types/calendar.h"

namespace headrace::features {
namespace {

constexpr const char* kTime = "stream_record_timestamp";
constexpr int64_t kOverlapMicros = kMicrosPerHour;
constexpr int64_t kWaitMicrosMax = 2 * kMicrosPerDay;

void CheckNoOtherFields(const DataType& given, const DataType& wanted, const std::string& path) {
  if (given.Is(TypeId::kArray) && wanted.Is(TypeId::kArray))
    return CheckNoOtherFields(given.element(), wanted.element(), path);
  if (!given.Is(TypeId::kStruct) || !wanted.Is(TypeId::kStruct)) return;
  for (const Field& field : given.fields()) {
    const auto at = FindField(wanted.fields(), field.name);
    if (!at) throw Error(kInvalid, "the Stream's schema has no `{}.{}`", path, field.name);
    CheckNoOtherFields(field.type, wanted.fields()[*at].type, path + "." + field.name);
  }
}

}  // namespace

Backfill::Backfill(warehouse::Warehouse& warehouse, const Stream& stream)
    : warehouse_(warehouse),
      stream_(stream),
      field_(stream.fields()["ingestion_config"]["backfill_source"].Allow(
          {"delta_table_name"})["delta_table_name"]),
      source_(field_.Name()) {}

plan::ResolvedQuery Backfill::RowsFor(const Schema& table) const {
  plan::ResolvedQuery rows;
  try {
    rows =
        Resolve(warehouse_, stream_.WithFunctions({.defaults = stream_.table.parent}),
                fmt::format("SELECT * FROM {} WHERE {}", source_.ToString(), stream_.FilterSql()));
  } catch (Error& error) {
    throw error.Within("the backfill's rows, under `record_type_filter`");
  }
  std::vector<kernel::ExprPtr> exprs;
  for (const Field& field : table) {
    const auto at = FindField(rows.schema, field.name);
    kernel::ExprPtr value = at ? rows.rel->output[*at].Ref() : kernel::MakeLiteral({}, field.type);
    if (field.name == "record_source") value = kernel::MakeLiteral("backfill", TypeId::kString);
    exprs.push_back(Conformed(
        Conformed(value, Without(value->type, {field.name}, stream_.excluded)), field.type));
  }
  return {MakeProject(rows.rel, std::move(exprs)), table};
}

void Backfill::Check(const Schema& columns) const {
  field_.Checked([&] {
    const DataType given =
        DataType::Struct(Resolve(warehouse_, {}, "SELECT * FROM " + source_.ToString()).schema);
    if (TypeAt(given, sql::Name{kTime}) != DataType(TypeId::kTimestamp))
      throw Error(kInvalid, "the table needs a TIMESTAMP column `{}`", kTime);
    if (!TypeAt(given, sql::Name{"value"}) && !TypeAt(given, sql::Name{"key"}))
      throw Error(kInvalid, "the table has neither `key` nor `value`");
    for (const Field& side : std::span(columns).first(2)) {
      if (const auto type = TypeAt(given, sql::Name{side.name}))
        CheckNoOtherFields(Without(*type, {side.name}, stream_.excluded), side.type, side.name);
    }
    RowsFor(columns);
  });
}

bool Backfill::IsDue(int64_t now_micros) {
  const auto created =
      static_cast<int64_t>(stream_.fields()["headrace"]["created_micros"].Number());
  if (now_micros >= created + kWaitMicrosMax) return true;
  if (first_live_.is_null()) {
    first_live_ =
        ValueOf(warehouse_, fmt::format("SELECT min({}) FROM {} WHERE record_source = 'stream'",
                                        kTime, stream_.table.ToString()));
  }
  if (first_live_.is_null()) return false;
  const int64_t version = warehouse_.LogOf(warehouse_.Get(source_))->Latest()->version;
  if (version == checked_version_) return false;
  const Value last =
      ValueOf(warehouse_, fmt::format("SELECT max({}) FROM {}", kTime, source_.ToString()));
  if (!last.is_null() && last.integer() >= first_live_.integer() + kOverlapMicros) return true;
  checked_version_ = version;
  return false;
}

void Backfill::Merge(const std::stop_token& stop) const {
  const std::string table = stream_.table.ToString();
  const Schema columns = Resolve(warehouse_, {}, "SELECT * FROM " + table).schema;
  // As JSON, since a map cannot be compared.
  const auto identity = [&](std::string_view side) {
    std::vector<std::string> parts;
    for (const sql::Name& path : stream_.identity) {
      const bool is_time = TypeAt(DataType::Struct(columns), path) == DataType(TypeId::kTimestamp);
      parts.push_back(fmt::format("{}({}.{}) AS c{}", is_time ? "unix_micros" : "", side,
                                  sql::FormatName(path), parts.size()));
    }
    return fmt::format("to_json(struct({}))", JoinText(parts, ", "));
  };
  const std::string text =
      fmt::format("MERGE INTO {} AS t USING history AS h ON {} = {} WHEN NOT MATCHED THEN INSERT *",
                  table, identity("t"), identity("h"));
  Execute(warehouse_, Offering({}, "history", [&] { return RowsFor(columns); }),
          sql::Script(text, "the backfill").Next({}).value(), stop);
}

}  // namespace headrace::features
