#include "delta/footer_statistics.h"

#include "delta/skipping.h"
#include "delta/statistics.h"

namespace headrace::delta {

std::string FooterStatistics(const kernel::ParquetFile& file, const Schema& columns) {
  const auto groups = file.row_groups();
  int64_t rows = 0;
  for (const auto& group : groups) rows += group.rows;
  Schema known;
  std::vector<kernel::ColumnSummary> summaries;
  for (const Field& field : columns) {
    if (field.type.IsNested() || field.type.Is(TypeId::kVariant)) continue;
    kernel::ColumnSummary all;
    // A footer's bounds leave NaN out.
    bool is_counted = true, is_bounded = !field.type.IsFloating();
    for (size_t i = 0; const auto& [low, high, nulls] : file.BoundsOf(field)) {
      is_counted &= nulls.has_value();
      all.nulls += nulls.value_or(0);
      if (nulls == groups[i++].rows) continue;
      is_bounded &= !low.is_null() && !high.is_null();
      if (all.bounds.low.is_null() || low.Compare(all.bounds.low) < 0) all.bounds.low = low;
      if (high.Compare(all.bounds.high) > 0) all.bounds.high = high;
    }
    if (!is_counted) continue;
    if (!is_bounded) all.bounds = {};
    known.push_back(field);
    summaries.push_back(std::move(all));
  }
  return StatisticsJson(known, rows, summaries, std::ssize(known), {});
}

int64_t StoredRowCount(const kernel::Engine& engine, const std::string& root,
                       const DataFile& file) {
  if (const auto rows = FileStatistics(file).rows()) return *rows;
  int64_t rows = 0;
  for (const auto& group : kernel::ParquetFile(engine, file.Path(root)).row_groups())
    rows += group.rows;
  return rows;
}

}  // namespace headrace::delta
