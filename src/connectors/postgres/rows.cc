#include "connectors/postgres/rows.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/log.h"
#include "types/value_text.h"

namespace headrace::connectors::postgres {
namespace {

using CellKind = Cell::Kind;

std::string FromHex(std::string_view text) {
  std::string bytes;
  for (size_t at = 2; at + 2 <= text.size(); at += 2) {
    unsigned char byte = 0;
    std::from_chars(&text[at], &text[at] + 2, byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string HexText(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) text += fmt::format("{:02x}", byte);
  return text;
}

/// Spark has no endless times, and counts 1 BC as the year 0.
std::string AsSparkTime(std::string_view text) {
  if (text == "infinity") return "9999-12-31 23:59:59.999999";
  if (text == "-infinity") return "0001-01-01 00:00:00";
  return fmt::format("{:+05}{}", 1 - ParseInt(text.substr(0, 4)).value(),
                     text.substr(4, text.size() - 7));
}

bool SetText(std::string_view text, kernel::ColumnWriter& out, size_t row) {
  const DataType& type = out.type();
  if (type.Is(TypeId::kString)) return out.SetString(row, text), true;
  if (type.Is(TypeId::kBinary)) return out.SetString(row, FromHex(text)), true;
  const bool is_odd_time =
      !type.IsNumeric() && (text.ends_with("infinity") || text.ends_with("BC"));
  const auto value = is_odd_time ? ParseValue(AsSparkTime(text), type) : ParseValue(text, type);
  if (value) out.SetValue(row, *value);
  return value.has_value();
}

Error Unfit(std::string_view text, const Column& column, const std::string& where) {
  return Error("CAST_INVALID_INPUT", "`{}` is '{}' in {}, which {} cannot hold", column.name,
               Excerpt(text), where, column.SparkType().ToSql())
      .Hint("leave the column out with exclude_columns, or mend the row at the source");
}

class SnapshotTable final : public kernel::Table {
 public:
  SnapshotTable(Client client, const postgres::Table& table, std::vector<Column> columns,
                int64_t sequence, bool truncates)
      : client_(std::move(client)),
        name_(table.name.ToString()),
        columns_(std::move(columns)),
        event_{sequence, false, false, Value()},
        truncates_(truncates) {
    std::vector<std::string> names;
    for (const Column& column : columns_) names.push_back(Identifier(column.name));
    client_.Run(fmt::format("DECLARE snapshot NO SCROLL CURSOR FOR SELECT {} FROM {}",
                            JoinText(names, ", "), table.OwnRows()));
  }

  std::vector<kernel::Split> Splits(const kernel::ScanRequest& request) const override {
    return {{1, [this, wanted = request.columns] {
               Check(!std::exchange(is_read_, true), "a snapshot is read once");
               return std::make_unique<Reader>(*this, wanted);
             }}};
  }
  int64_t EstimateRows() const override { return 1'000'000; }

 private:
  struct Reader final : kernel::BatchReader {
    Reader(const SnapshotTable& of, std::vector<size_t> columns)
        : table(of), wanted(std::move(columns)), batch(Types()) {}

    std::vector<DataType> Types() const {
      const Schema schema = EventSchema(table.columns_);
      std::vector<DataType> types;
      for (const size_t column : wanted) types.push_back(schema[column].type);
      return types;
    }

    kernel::Batch* Truncation() {
      const size_t width = table.columns_.size();
      Value::Items event(width);
      event.insert(event.end(), {table.event_[0].integer() - 1, false, true, Value()});
      for (size_t i = 0; i < wanted.size(); ++i) batch.Writer(i).SetValue(0, event[wanted[i]]);
      batch.SetRows(1);
      return &batch;
    }

    kernel::Batch* Next() override {
      if (is_done) return nullptr;
      if (std::exchange(is_first, false) && table.truncates_) return Truncation();
      const Result rows =
          table.client_.Run(fmt::format("FETCH {} FROM snapshot", kernel::kBatchRowsMax));
      if (rows.rows() == 0) {
        table.client_.Run("COMMIT");  // Frees the table for ALTER TABLE.
        is_done = true;
        return nullptr;
      }
      batch.Reset();
      for (size_t i = 0; i < wanted.size(); ++i) table.Fill(rows, wanted[i], batch, i);
      batch.SetRows(rows.rows());
      return &batch;
    }

    const SnapshotTable& table;
    std::vector<size_t> wanted;
    kernel::Batch batch;
    bool is_first = true;
    bool is_done = false;
  };

  void Fill(const Result& rows, size_t column, kernel::Batch& batch, size_t at) const {
    if (column >= columns_.size()) return batch.SetConstant(at, event_[column - columns_.size()]);
    kernel::ColumnWriter out = batch.Writer(at);
    const int from = static_cast<int>(column);
    for (int row = 0; row < rows.rows(); ++row) {
      if (rows.IsNull(row, from)) {
        out.SetNull(row);
      } else if (!SetText(rows.At(row, from), out, row)) {
        throw Unfit(rows.At(row, from), columns_[column],
                    fmt::format("the row of {} whose `{}` is '{}'", name_, columns_[0].name,
                                Excerpt(rows.At(row, 0))));
      }
    }
  }

  mutable Client client_;
  mutable bool is_read_ = false;
  std::string name_;
  std::vector<Column> columns_;
  Value::Items event_;
  bool truncates_;
};

}  // namespace

Schema EventSchema(const std::vector<Column>& columns) {
  Schema schema = SchemaOf(columns);
  schema.insert(schema.end(), {{kSequenceColumn, TypeId::kTimestamp},
                               {kDeletesColumn, TypeId::kBoolean},
                               {kTruncatesColumn, TypeId::kBoolean},
                               {kListedColumn, DataType::Array(TypeId::kString)}});
  return schema;
}

kernel::TablePtr SnapshotRows(Client client, const Table& table, std::vector<Column> columns,
                              int64_t sequence, bool truncates) {
  return std::make_shared<SnapshotTable>(std::move(client), table, std::move(columns), sequence,
                                         truncates);
}

ChangeRows::ChangeRows(const SourceSpec& spec, const Shape& shape, const Table& table)
    : spec_(spec), shape_(shape), table_(table), schema_(EventSchema(shape.columns)) {
  for (const std::string& key : shape.keys) keys_.push_back(FindField(schema_, key).value());
}

void ChangeRows::Select(const Change& change, Cells& cells) const {
  if (cells.size() <= shape_.columns.size()) return;
  size_t kept = 0;
  for (size_t i = 0; i < cells.size() && kept < shape_.columns.size(); ++i) {
    if ((*change.columns)[i].name == shape_.columns[kept].name) cells[kept++] = cells[i];
  }
  cells.resize(kept);
}

std::vector<std::string> ChangeRows::KeyOf(const Cells& row) const {
  std::vector<std::string> texts;
  for (const size_t key : keys_) texts.emplace_back(row[key].text);
  return texts;
}

bool ChangeRows::Recall(bool has_new_key) {
  recalled_.clear();
  const std::vector<std::string> key = KeyOf(has_new_key ? before_ : after_);
  Schema key_columns;
  for (const size_t at : keys_) key_columns.push_back(schema_[at]);
  for (size_t i = 0; i < after_.size(); ++i) {
    const std::string& name = shape_.columns[i].name;
    const auto former = shape_.former_names.find(name);
    const bool is_renamed = former != shape_.former_names.end();
    if (after_[i].kind != CellKind::kUnchanged || (!has_new_key && !is_renamed)) continue;
    if (touched_.contains(key)) {
      if (has_new_key) return false;
      continue;  // That event has the value under this name.
    }
    std::vector<std::string> names{name};
    if (is_renamed) names.insert(names.end(), former->second.begin(), former->second.end());
    const Value stored = spec_.find_stored(key_columns, key, names);
    if (stored.is_null()) continue;
    const bool is_binary = schema_[i].type.Is(TypeId::kBinary);
    after_[i] = {CellKind::kText, recalled_.emplace_back(is_binary ? "\\x" + HexText(stored.text())
                                                                   : stored.text())};
  }
  return true;
}

Result ChangeRows::Query(const std::vector<std::string>& columns, const Cells& row) const {
  std::vector<std::string> tests;
  for (const size_t key : keys_)
    tests.push_back(Identifier(shape_.columns[key].name) + " = " + Literal(row[key].text));
  return spec_.slot->WithClient([&](Client& client) {
    return client.Run(fmt::format("SELECT {} FROM {} WHERE {}", JoinText(columns, ", "),
                                  table_.OwnRows(), JoinText(tests, " AND ")));
  });
}

bool ChangeRows::StillHolds(const Cells& row, size_t column) const {
  const auto now =
      std::ranges::find(table_.columns, shape_.columns[column].number, &Column::number);
  if (now == table_.columns.end()) return false;
  const Result found = Query({Identifier(now->name)}, row);
  return found.rows() > 0 && found.At(0, 0) == row[column].text;
}

std::optional<Result> ChangeRows::Fetch(Cells& row, bool has_new_key) const {
  std::vector<size_t> places;
  std::vector<std::string> names;
  for (size_t i = 0; i < row.size(); ++i) {
    const Column& column = shape_.columns[i];
    if (row[i].kind != CellKind::kUnchanged) continue;
    if (!has_new_key && shape_.complete.contains(column.name)) continue;
    if (!has_new_key && spec_.keeps_history && touched_.contains(KeyOf(row))) continue;
    row[i] = {};
    const auto now = std::ranges::find(table_.columns, column.number, &Column::number);
    if (now == table_.columns.end()) continue;
    places.push_back(i);
    names.push_back(Identifier(now->name));
  }
  if (places.empty()) return std::nullopt;
  const Result found = Query(names, row);
  // If the row has changed again or gone, a later event says so.
  for (int i = 0; found.rows() > 0 && i < std::ssize(places); ++i) {
    if (!found.IsNull(0, i)) row[places[i]] = {CellKind::kText, found.At(0, i)};
  }
  return found;
}

bool ChangeRows::Add(const Change& change, int64_t& sequence) {
  using Kind = Change::Kind;
  const auto write = [&](const Cells& row, Kind kind) {
    if (spec_.keeps_history) touched_.insert(KeyOf(row));
    sequence = std::max(sequence + 1, change.commit_micros);
    try {
      Write(row, kind, sequence);
    } catch (Error& error) {
      throw error.Within("the commit at " + LsnText(change.commit));
    }
    return true;
  };
  if (change.kind == Kind::kTruncate) return write(Cells(shape_.columns.size()), change.kind);
  change.Read(before_, after_);
  Select(change, before_);
  Select(change, after_);
  if (change.kind == Kind::kDelete) return write(before_, change.kind);
  for (size_t i = 0; i < before_.size(); ++i) {
    if (after_[i].kind == CellKind::kUnchanged && before_[i].kind == CellKind::kText)
      after_[i] = before_[i];
  }
  const bool has_new_key = !before_.empty() && std::ranges::any_of(keys_, [&](size_t key) {
    return before_[key] != after_[key];
  });
  if (spec_.keeps_history && !Recall(has_new_key)) return false;
  if (has_new_key) write(before_, Kind::kDelete);
  const std::optional<Result> fetched = Fetch(after_, has_new_key);
  return write(after_, change.kind);
}

void ChangeRows::Write(const Cells& row, Change::Kind kind, int64_t sequence) {
  if (batches_.empty() || batches_.back().rows() == kernel::kBatchRowsMax) {
    batches_.emplace_back(kernel::FieldTypes(schema_));
    writers_.clear();
    for (size_t i = 0; i < schema_.size(); ++i) writers_.push_back(batches_.back().Writer(i));
  }
  const size_t at = batches_.back().rows(), width = row.size();
  for (size_t i = 0; i < width; ++i) {
    if (row[i].kind != CellKind::kText) {
      writers_[i].SetNull(at);
    } else if (!SetText(row[i].text, writers_[i], at)) {
      const Error error = Unfit(row[i].text, shape_.columns[i], spec_.Name());
      if (std::ranges::count(keys_, i) > 0 || StillHolds(row, i)) throw error;
      Warn(error.message() + "; that value has since been replaced, and is ingested as NULL");
      writers_[i].SetNull(at);
    }
  }
  Value listed;
  if (std::ranges::count(row, CellKind::kUnchanged, &Cell::kind) > 0) {
    Value::Items names(shape_.retired.begin(), shape_.retired.end());
    for (size_t i = 0; i < width; ++i) {
      if (row[i].kind != CellKind::kUnchanged) names.emplace_back(shape_.columns[i].name);
    }
    listed = std::move(names);
  }
  writers_[width].Set(at, sequence);
  writers_[width + 1].Set(at, kind == Change::Kind::kDelete);
  writers_[width + 2].Set(at, kind == Change::Kind::kTruncate);
  writers_[width + 3].SetValue(at, listed);
  batches_.back().SetRows(at + 1);
}

}  // namespace headrace::connectors::postgres
