#include "dataflow/runtime/origins.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "formats/rejected.h"
#include "types/value_text.h"

namespace headrace::dataflow {
namespace {

/// Those of Kafka, Kinesis and files.
constexpr std::string_view kPlaceColumns[] = {"topic",   "partition",      "offset",   "stream",
                                              "shardId", "sequenceNumber", "_metadata"};

/// Queries often cut a frame off a record before they parse it.
bool Holds(const kernel::ColumnView& column, size_t row, std::string_view record) {
  constexpr size_t kFrameBytesMax = 32;
  if (column.IsNull(row)) return false;
  const auto value = column.Get<std::string_view>(row);
  return value.ends_with(record) &&
         value.size() - record.size() <= std::min(kFrameBytesMax, 4 * record.size());
}

std::string Describe(const Schema& schema, std::span<const size_t> places,
                     const kernel::Batch& batch, size_t row) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < places.size(); ++i) {
    const Field& field = schema[places[i]];
    const Value value = batch.View(i).GetValue(row);
    if (value.is_null() || (field.type.IsNested() && !FindField(field.type.fields(), "file_path")))
      continue;
    parts.push_back(
        field.type.IsNested()
            ? FormatValue(value.items()[0], field.type.fields()[0].type)
            : fmt::format("{} {}", field.name, Excerpt(FormatValue(value, field.type))));
  }
  return JoinText(parts, ", ");
}

std::string Find(std::string_view record, const Schema& schema, const kernel::Table& rows) {
  std::vector<size_t> places, values;
  for (size_t i = 0; i < schema.size(); ++i) {
    if (std::ranges::count(kPlaceColumns, schema[i].name) > 0) {
      places.push_back(i);
    } else if (schema[i].type.Is(TypeId::kBinary) || schema[i].type.Is(TypeId::kString)) {
      values.push_back(i);
    }
  }
  if (places.empty()) return "";
  kernel::ScanRequest request{places};
  request.columns.insert(request.columns.end(), values.begin(), values.end());
  for (const kernel::Split& split : rows.Splits(request)) {
    const auto reader = split.open();
    while (const kernel::Batch* batch = reader->Next()) {
      for (size_t i = places.size(); i < batch->columns(); ++i) {
        const kernel::ColumnView column = batch->View(i);
        for (size_t row = 0; row < batch->rows(); ++row) {
          if (Holds(column, row, record)) return Describe(schema, places, *batch, row);
        }
      }
    }
  }
  return "";
}

}  // namespace

void AddOrigin(Error& error, const kernel::Source& source, const kernel::Table& rows) {
  const std::optional<std::string> record = std::exchange(formats::last_rejected, std::nullopt);
  if (!record || !error.error_class().starts_with("MALFORMED_")) return;
  try {
    const std::string origin = Find(*record, source.schema(), rows);
    if (!origin.empty()) error.Within(origin);
  } catch (const Error&) {
    // The first error is the one to tell.
  }
}

}  // namespace headrace::dataflow
