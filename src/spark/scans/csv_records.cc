#include <algorithm>

#include "formats/csv/head.h"
#include "formats/csv/quoting.h"
#include "spark/scans/records.h"

// Spark cuts records into cells of text, by position. The header of each file says where they go.
namespace headrace::spark {
namespace {

using connectors::FileSet;
using formats::CsvOptions;

bool IsSparkReader(const FileSet& set) {
  return set.spec().reader == connectors::FileSourceSpec::Reader::kSpark;
}

CsvOptions OptionsOf(const FileSet& set) {
  Options options = set.options().all;
  if (!IsSparkReader(set) && !set.options().schema && !options.Has("header"))
    options.Set("header", "true");
  return {options, set.spec().settings};
}

/// As formats/csv/format.cc decides it.
bool MatchesByName(const Reading& reading, const CsvOptions& options, const Schema& header) {
  const FileSet& set = reading.set;
  if (!set.options().schema)
    return !IsSparkReader(set) || set.options().all.Bool("mergeSchema", false);
  return options.header && set.rescues() && std::ranges::any_of(header, [&](const Field& field) {
           return FindField(reading.schema, field.name).has_value();
         });
}

/// NULL where the cell does not fit.
std::string CellSql(const std::string& cell, const DataType& type, const FileSet& set,
                    const CsvOptions& options) {
  using enum TypeId;
  const auto cast = [&](const std::string& text) {
    return fmt::format("try_cast({} AS {})", text, TypeSql(type));
  };
  if (type.Is(kString)) return cell;
  if (type.IsIntegral()) return cast(fmt::format("IF({0} = trim({0}), {0}, NULL)", cell));
  if (type.Is(kBoolean))
    return cast(fmt::format("IF(lower({0}) IN ('true', 'false'), {0}, NULL)", cell));
  if (type.IsFloating()) {
    return cast(
        fmt::format("CASE {0} WHEN {1} THEN 'NaN' WHEN {2} THEN 'Infinity' WHEN {3} THEN "
                    "'-Infinity' ELSE {0} END",
                    cell, StringSql(options.nan_value), StringSql(options.positive_infinity),
                    StringSql(options.negative_infinity)));
  }
  if (type.Is(kDecimal)) return cast(fmt::format("replace({}, ',', '')", cell));
  Texts formats;
  for (const char* key : {"dateFormat", "timestampFormat", "timestampNTZFormat", "timeZone"}) {
    if (const auto value = set.options().all.Get(key))
      formats.insert(formats.end(), {StringSql(key), StringSql(*value)});
  }
  if (formats.empty() || type.Is(kBinary)) return cast(cell);
  // Spark's readers of JSON and of CSV take these options alike.
  return fmt::format("from_json(to_json(named_struct('v', {})), 'v {}', map({})).v", cell,
                     TypeSql(type), List(formats));
}

/// Spark's parser would cut records apart that Headrace's own reads whole.
void CheckQuoting(const FileSet& set, const connectors::ListedFile& file,
                  const formats::CsvHead& head) {
  constexpr int kRecordsMax = 10'000;
  const CsvOptions options = OptionsOf(set);
  if (!options.may_double_quotes && !options.may_join_lines) return;
  const formats::TextEncoding encoding(set.options().all);
  formats::TextPart text(set.engine().files(), {file.info, 0, file.info.size}, encoding);
  formats::CsvRecords records(text, options, head.cells.size());
  records.set_file_quoting(
      [&] { return formats::CsvQuotings(set.engine().files(), encoding, options).Of(file.info); });
  records.SkipLines(options.skip_rows);
  for (int count = 0; count < kRecordsMax && records.Next();) ++count;
  if (const std::string needed = records.OptionsForSpark(); !needed.empty()) {
    throw Error("CSV_FORM_AMBIGUOUS", "{} is quoted as spreadsheets save CSV", file.info.path)
        .Hint("for Spark to read it, set " + needed);
  }
}

}  // namespace

Schema LayoutOfCsv(const FileSet& set, const connectors::ListedFile& file) {
  const formats::TextEncoding encoding(set.options().all);
  const formats::CsvHead head({set.engine().files(), {file.info, 0, file.info.size}, encoding},
                              OptionsOf(set));
  head.CheckForm(set.options().schema ? std::optional(set.options().schema->size()) : std::nullopt);
  CheckQuoting(set, file, head);
  Schema layout;
  for (const std::string& name : head.names) layout.push_back({name, TypeId::kString});
  return layout;
}

Records ReadCsv(const Reading& reading, const Schema& layout) {
  const FileSet& set = reading.set;
  const CsvOptions options = OptionsOf(set);
  const bool by_name = MatchesByName(reading, options, layout);
  if (by_name && reading.source.on_new_fields)
    reading.source.on_new_fields(*reading.files[0], layout);
  Schema targets = by_name ? layout : reading.schema;
  if (const auto corrupt = by_name ? std::nullopt : options.FindCorruptColumn(targets))
    targets.erase(targets.begin() + static_cast<ptrdiff_t>(*corrupt));
  if (!by_name) {
    const Texts names =
        formats::CsvPositions(FieldNames(layout), FieldNames(targets), reading.ignored);
    targets.clear();
    for (const std::string& name : names) targets.push_back({name});
  }

  Input input =
      reading.Start("csv", {"sep", "delimiter", "quote", "escape", "comment", "nullValue",
                            "emptyValue", "ignoreLeadingWhiteSpace", "multiLine", "lineSep",
                            "ignoreTrailingWhiteSpace", "encoding", "charset", "maxColumns"});
  input.options.SetAll(
      {{"header", options.header ? "true" : "false"}, {"columnNameOfCorruptRecord", "misshapen"}});
  Texts cells = Numbered("cell", targets.size());
  cells.emplace_back("misshapen");
  input.schema.emplace();
  for (const std::string& cell : cells) input.schema->push_back({cell, TypeId::kString});
  // Spark refuses a scan of nothing but the malformed text, so that is tied to a cell.
  cells.back() = "IF(length(cell0) < 0, NULL, misshapen) AS misshapen";
  input.columns.insert(input.columns.end(), cells.begin(), cells.end());

  Records records{reading.inputs.Add(std::move(input))};
  for (const Field& field : reading.schema) records.values.push_back(ValueSql({}, field.type));
  Texts faults = {"misshapen IS NOT NULL"};
  std::set<size_t> filled;
  for (size_t i = 0; i < targets.size(); ++i) {
    const std::string &name = targets[i].name, &cell = cells[i];
    const auto column = FindField(reading.schema, name);
    const bool is_read =
        column &&
        (reading.schema[*column].name == name || !options.case_sensitive || !set.rescues()) &&
        filled.insert(*column).second;
    std::string stray = cell;
    if (is_read) {
      const DataType& type = reading.schema[*column].type;
      const std::string& value = records.values[*column] = CellSql(cell, type, set, options);
      if (type.Is(TypeId::kString)) continue;
      stray = fmt::format("IF({} IS NULL, {}, NULL)", value, cell);
      if (!set.rescues()) faults.push_back(stray + " IS NOT NULL");
    } else if (std::ranges::any_of(reading.ignored, std::bind_front(EqualsIgnoreCase, name))) {
      continue;
    }
    records.rescued.push_back(MemberSql(StringSql(name), JsonSql(stray)));
  }
  cells.pop_back();
  const std::string text = fmt::format("coalesce(misshapen, array_join(array({}), {}, ''))",
                                       List(cells), StringSql(options.separator));
  records.Judge(reading, options, AnySql(faults), text);
  return records;
}

}  // namespace headrace::spark
