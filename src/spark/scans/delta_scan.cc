#include <algorithm>

#include "delta/change_feed.h"
#include "delta/column_mapping.h"
#include "delta/new_files.h"
#include "delta/partition_values.h"
#include "kernel/parquet_writer.h"
#include "spark/scans/readers.h"
#include "warehouse/string_lengths.h"

namespace headrace::spark {
namespace {

using Piece = delta::StoredRows::Piece;

/// A file, its position in the scan, and the piece that it is of.
struct Part {
  const delta::FileRows& rows;
  int number;
  const Piece& piece;
};

/// A SELECT of `part` and `place` for each row that a deletion vector, or a part's own list, names.
std::string MarkedRows(Inputs& inputs, const std::vector<Part>& parts) {
  const Schema schema = {{"part", TypeId::kInt}, {"place", TypeId::kLong}};
  const delta::Snapshot folder{inputs.scratch(), 0, {}, {.schema = schema}};
  delta::NewFiles files(inputs.engine, folder);
  const auto sink = files.Sinks()(0);
  kernel::Batch batch(kernel::FieldTypes(schema));
  for (const auto& [rows, number, piece] : parts) {
    const delta::RowNumbers marked =
        rows.only ? *rows.only : DeletedRows(inputs.engine.files(), piece.table->root, *rows.file);
    for (size_t first = 0; first < marked.size(); first += kernel::kBatchRowsMax) {
      const size_t count = std::min<size_t>(kernel::kBatchRowsMax, marked.size() - first);
      batch.Reset();
      batch.SetRows(count);
      batch.SetConstant(0, number);
      kernel::ColumnWriter places = batch.Writer(1);
      for (size_t row = 0; row < count; ++row) places.Set(row, marked[first + row]);
      sink->Push(batch);
    }
  }
  sink->Finish();
  Texts paths;
  for (const delta::FilePtr& file : files.Take()) paths.push_back(file->Path(folder.root));
  if (paths.empty()) return "SELECT 0 AS part, 0L AS place WHERE false";
  return inputs.Add({"parquet", paths, schema, {}, {"part", "place"}});
}

/// The parts have one layout, and either all or none list their rows.
std::string ScanParts(Inputs& inputs, const std::vector<Part>& parts, const Wanted& wanted) {
  const Piece& first = parts[0].piece;
  const delta::Metadata& table = first.table->metadata;
  const Schema& schema = first.options.schema;
  const size_t width = schema.size();
  Schema stored;
  Input input{"parquet", {}, {}, {}, {Inputs::PathColumn(), "_metadata.row_index AS place"}};
  std::vector<std::pair<std::string, Texts>> files;
  for (const Part& part : parts)
    files.emplace_back(part.rows.file->Path(first.table->root), Texts());
  Texts items, by_file;
  const auto add_by_file = [&](const std::string& name, const DataType& type, const auto& value) {
    by_file.push_back(name);
    for (size_t i = 0; i < parts.size(); ++i)
      files[i].second.push_back(ValueSql(value(parts[i]), type));
  };

  for (size_t i = 0; i < width; ++i) {
    const std::string name = fmt::format("s{}", i);
    const Field physical = delta::PhysicalField(schema[i], table);
    // Spark reads plain Parquet here, and so does not pad a CHAR itself.
    const StringSizes sizes = StringSizes::Of(schema[i]);
    items.push_back(sizes.pads() ? warehouse::FittedSql(name, physical.type, sizes) + " AS " + name
                                 : name);
    if (!wanted.Any(i, i + 1) || physical.type.Is(TypeId::kVoid)) {
      input.columns.push_back(ValueSql({}, physical.type) + " AS " + name);
    } else if (IsPartitionColumn(table, schema[i].name)) {
      add_by_file(name, physical.type, [&](const Part& part) {
        return PartitionValue(*part.rows.file, physical, first.options.zone);
      });
    } else {
      input.columns.push_back(NameSql(physical.name) + " AS " + name);
      stored.push_back(physical);
    }
  }
  // The changes of a commit end in the last columns of the change feed.
  const Schema labels = delta::ChangeColumns();
  for (size_t i = 0; i < first.constants.size(); ++i) {
    add_by_file(items.emplace_back(fmt::format("s{}", width + i)),
                labels[labels.size() - first.constants.size() + i].type,
                [&](const Part& part) { return part.piece.constants[i]; });
  }

  std::set<std::string> paths;
  for (const auto& [path, values] : files) paths.insert(path);
  const bool has_marks = std::ranges::any_of(
      parts, [](const Part& part) { return part.rows.only || part.rows.file->deleted; });
  const bool has_positions = first.constants.empty() && wanted.Any(width);
  if (has_marks || has_positions || wanted.arrival || paths.size() < parts.size())
    add_by_file("part", TypeId::kInt, [](const Part& part) { return Value(part.number); });
  for (size_t i = 0; first.constants.empty() && i < 2; ++i)
    items.push_back(fmt::format("{} AS s{}",
                                !has_positions ? "0"
                                : i            ? "place"
                                               : "part",
                                width + i));
  if (wanted.arrival) items.emplace_back("array(CAST(part AS BIGINT), place) AS arrival");

  input.paths.assign(paths.begin(), paths.end());
  if (stored.empty()) stored.push_back({"headrace_none", TypeId::kInt});
  input.schema = FileSchema(stored, MappingOf(table) == delta::Mapping::kId);
  std::string rows = inputs.WithFileValues(inputs.Add(std::move(input)), by_file, files);
  if (has_marks) {
    const Texts keys = {"part", "place"};
    rows =
        Matching(parts[0].rows.only ? "SEMI" : "ANTI", rows, keys, MarkedRows(inputs, parts), keys);
  }
  return Select(items, rows);
}

}  // namespace

Schema FileSchema(const Schema& schema, bool with_ids) {
  Schema fields = AsNullable(DataType::Struct(schema)).fields();
  for (Field& field : fields) {
    std::erase_if(field.metadata, [&](const auto& entry) {
      return !with_ids || entry.first != kernel::kParquetFieldId;
    });
    if (field.type.IsNested())
      field.type = field.type.WithFields(FileSchema(field.type.fields(), with_ids));
  }
  return fields;
}

std::string ScanDelta(Inputs& inputs, const delta::StoredRows& rows, const Wanted& wanted) {
  const std::vector<Piece> pieces = rows.Pieces();
  std::map<std::pair<size_t, bool>, std::vector<Part>> groups;
  for (int number = 0; const Piece& piece : pieces) {
    for (const delta::FileRows& part : piece.parts)
      groups[{piece.constants.size(), part.only != nullptr}].push_back({part, number++, piece});
  }
  Texts selects;
  for (const auto& [layout, parts] : groups) selects.push_back(ScanParts(inputs, parts, wanted));
  return selects.empty() ? "" : UnionSql(selects);
}

}  // namespace headrace::spark
