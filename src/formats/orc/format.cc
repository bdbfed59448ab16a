#include <algorithm>

#include "base/json_text.h"
#include "base/library.h"
#include "formats/bytes/wire.h"
#include "formats/cell_numbers.h"
#include "formats/from_bytes.h"
#include "formats/inferred_types.h"
#include "formats/orc/module.h"
#include "formats/typed_files.h"
#include "types/calendar.h"
#include "types/decimal.h"
#include "types/legacy_calendar.h"
#include "types/schema_json.h"

namespace headrace::formats {
namespace {

using Writer = kernel::ColumnWriter;
using enum TypeId;

constexpr int64_t kPartBytes = 16 << 20;

template <class Action>
auto WithModule(Action action) {
  static const OrcModule& module =
      *Library("libheadrace-orc.so").Find<const OrcModule>("headrace_orc");
  try {
    return action(module);
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(kDamaged, "it cannot be read as ORC: {:?}", Excerpt(error.what(), 300));
  }
}

/// Spark stores some types as plain numbers, and says so.
DataType Marked(const orc::Type& type, TypeId plain) {
  constexpr const char* kKey = "spark.sql.catalyst.type";
  if (!type.hasAttributeKey(kKey)) return plain;
  const std::string name = type.getAttributeValue(kKey);
  if (plain == kLong && name == "timestamp_ntz") return kTimestampNtz;
  if (!name.starts_with("interval ")) return plain;
  const DataType marked = TypeFromJson(JsonString(name));
  return marked.Is(plain == kInt ? kYearMonthInterval : kDayTimeInterval) ? marked : plain;
}

DataType TypeOf(const orc::Type& type, int depth) {
  CheckSchemaSize(type.getColumnId(), depth);
  const auto child = [&](uint64_t i) { return TypeOf(*type.getSubtype(i), depth + 1); };
  switch (type.getKind()) {
    case orc::BOOLEAN:
      return kBoolean;
    case orc::BYTE:
      return kByte;
    case orc::SHORT:
      return kShort;
    case orc::INT:
      return Marked(type, kInt);
    case orc::LONG:
      return Marked(type, kLong);
    case orc::FLOAT:
      return kFloat;
    case orc::DOUBLE:
      return kDouble;
    case orc::STRING:
    case orc::VARCHAR:
    case orc::CHAR:
      return kString;
    case orc::BINARY:
      return kBinary;
    case orc::DATE:
      return kDate;
    case orc::TIMESTAMP:
    case orc::TIMESTAMP_INSTANT:
      return kTimestamp;
    case orc::DECIMAL:
      if (type.getPrecision() - 1 >= kDecimalPrecisionMax || type.getScale() > type.getPrecision())
        break;
      return DataType::Decimal(static_cast<int>(type.getPrecision()),
                               static_cast<int>(type.getScale()));
    case orc::LIST:
      return DataType::Array(child(0));
    case orc::MAP:
      return DataType::Map(child(0), child(1));
    case orc::STRUCT: {
      Schema fields;
      for (uint64_t i = 0; i < type.getSubtypeCount(); ++i)
        fields.push_back({type.getFieldName(i), child(i)});
      return DataType::Struct(std::move(fields));
    }
    default:
      break;
  }
  throw Unsupported("the ORC type " + Excerpt(type.toString()));
}

/// Java's writers use the legacy calendar.
class Copier {
 public:
  explicit Copier(bool is_julian) : is_julian_(is_julian) {}

  /// Copies the first `count` rows.
  void Copy(const orc::ColumnVectorBatch& from, size_t count, Writer& out) const {
    if (count > from.capacity) ThrowDamaged("a list is longer than its elements");
    const DataType& type = out.type();
    const auto each = [&](auto set) {
      for (size_t row = 0; row < count; ++row)
        from.hasNulls && !from.notNull.data()[row] ? out.SetNull(row) : set(row);
    };
    if (type.Is(kStruct)) {
      const auto& fields = As<orc::StructVectorBatch>(from).fields;
      for (size_t i = 0; i < fields.size(); ++i) Copy(*fields[i], count, out.child(i));
      each([](size_t) {});
    } else if (type.IsNested()) {
      const int64_t* offsets = type.Is(kMap)
                                   ? CopyEntries(As<orc::MapVectorBatch>(from), count, out)
                                   : CopyItems(As<orc::ListVectorBatch>(from), count, out);
      each([&](size_t row) {
        if (offsets[row] < 0 || offsets[row] > offsets[row + 1] ||
            offsets[row + 1] > offsets[count])
          ThrowDamaged("a list has a negative length");
        out.Set(row, kernel::ListEntry(offsets[row], offsets[row + 1] - offsets[row]));
      });
    } else if (type.Is(kString) || type.Is(kBinary)) {
      const auto& texts = As<orc::StringVectorBatch>(from);
      each([&](size_t row) {
        if (texts.length.data()[row] < 0) ThrowDamaged("a string has a negative length");
        const std::string_view text(texts.data.data()[row], texts.length.data()[row]);
        type.Is(kString) ? static_cast<void>(SetAnyText(text, out, row)) : out.SetString(row, text);
      });
    } else if (type.IsFloating()) {
      const double* values = As<orc::DoubleVectorBatch>(from).data.data();
      each([&](size_t row) {
        type.Is(kFloat) ? out.Set(row, static_cast<float>(values[row])) : out.Set(row, values[row]);
      });
    } else if (type.Is(kDecimal)) {
      each([&](size_t row) { out.SetDecimal(row, Unscaled(from, row, type)); });
    } else if (type.Is(kTimestamp)) {
      each([&](size_t row) { out.Set(row, Micros(As<orc::TimestampVectorBatch>(from), row)); });
    } else {
      const int64_t* values = As<orc::LongVectorBatch>(from).data.data();
      each([&](size_t row) {
        if (type.Is(kBoolean)) return out.Set(row, values[row] != 0);
        const bool moves = is_julian_ && type.Is(kDate);
        SetWholeAt(moves ? DaysFromLegacy(static_cast<int32_t>(values[row])) : values[row], out,
                   row);
      });
    }
  }

 private:
  template <class Batch>
  static const Batch& As(const orc::ColumnVectorBatch& batch) {
    return static_cast<const Batch&>(batch);
  }

  template <class Batch>
  const int64_t* CopyItems(const Batch& from, size_t count, Writer& out) const {
    const auto items = static_cast<size_t>(count > 0 ? from.offsets.data()[count] : 0);
    if (items > from.elements->capacity) ThrowDamaged("a list is longer than its elements");
    out.AddElements(items);
    Copy(*from.elements, items, out.child(out.type().Is(kMap)));
    return from.offsets.data();
  }

  const int64_t* CopyEntries(const orc::MapVectorBatch& from, size_t count, Writer& out) const {
    const int64_t* offsets = CopyItems(from, count, out);
    if (out.element_count() > 0 && from.keys->hasNulls) ThrowDamaged("a map has a NULL key");
    Copy(*from.keys, out.element_count(), out.child(0));
    return offsets;
  }

  static Int128 Unscaled(const orc::ColumnVectorBatch& from, size_t row, const DataType& type) {
    Int128 value = 0;
    if (type.precision() <= 18) {
      value = As<orc::Decimal64VectorBatch>(from).values.data()[row];
    } else {
      const orc::Int128& wide = As<orc::Decimal128VectorBatch>(from).values.data()[row];
      value = Int128{wide.getHighBits()} << 64 | wide.getLowBits();
    }
    if (!FitsPrecision(value, type.precision())) ThrowDamaged("a decimal has too many digits");
    return value;
  }

  int64_t Micros(const orc::TimestampVectorBatch& from, size_t row) const {
    Int128 micros =
        Int128{from.data.data()[row]} * kMicrosPerSecond + from.nanoseconds.data()[row] / 1000;
    if (is_julian_ && micros < 0 && micros > INT64_MIN) {
      const int64_t days = FloorDiv(static_cast<int64_t>(micros), kMicrosPerDay);
      micros += Int128{DaysFromLegacy(days) - days} * kMicrosPerDay;
    }
    if (micros != static_cast<int64_t>(micros)) ThrowDamaged("a time is out of range");
    return static_cast<int64_t>(micros);
  }

  bool is_julian_;
};

class StripeReader final : public kernel::BatchReader {
 public:
  StripeReader(std::shared_ptr<const orc::Reader> file, const FilePart& part, const Schema& stored,
               const Schema& own)
      : file_(std::move(file)),
        copier_(file_->getWriterId() == orc::ORC_JAVA_WRITER),
        batch_(kernel::FieldTypes(own)) {
    for (const Field& field : own) fields_.push_back(*FindField(stored, field.name));
    WithModule([&](const OrcModule& module) {
      rows_ = module.rows(*file_, {fields_.begin(), fields_.end()}, part.begin, part.end);
      read_ = rows_->createRowBatch(kernel::kBatchRowsMax);
    });
  }

  kernel::Batch* Next() override {
    if (!WithModule([&](const OrcModule&) { return rows_->next(*read_); })) return nullptr;
    batch_.Reset();
    // The library gives the fields in the file's order.
    std::vector<uint64_t> order = fields_;
    std::ranges::sort(order);
    for (size_t i = 0; i < fields_.size(); ++i) {
      Writer out = batch_.Writer(i);
      const size_t at = std::ranges::lower_bound(order, fields_[i]) - order.begin();
      copier_.Copy(*static_cast<orc::StructVectorBatch&>(*read_).fields[at], read_->numElements,
                   out);
    }
    batch_.SetRows(read_->numElements);
    return &batch_;
  }

 private:
  std::shared_ptr<const orc::Reader> file_;
  Copier copier_;
  kernel::Batch batch_;
  std::vector<uint64_t> fields_;
  std::unique_ptr<orc::RowReader> rows_;
  std::unique_ptr<orc::ColumnVectorBatch> read_;
};

/// Hive calls the columns `_col0`, `_col1` and so on, and keeps their names elsewhere.
Schema NamedByPosition(Schema stored, const Schema& wanted) {
  const auto is_unnamed = [&](const Field& field) {
    return field.name.starts_with("_col") && !FindField(wanted, field.name);
  };
  if (!std::ranges::all_of(stored, is_unnamed)) return stored;
  for (size_t i = 0; i < std::min(stored.size(), wanted.size()); ++i)
    stored[i].name = wanted[i].name;
  return stored;
}

class OrcFormat final : public TypedFormat {
 public:
  OrcFormat(const kernel::Engine& engine, const FormatSpec& spec)
      : TypedFormat(spec), files_(engine.files()) {}

  int64_t PartBytes(const storage::FileInfo&) const override { return kPartBytes; }

  /// A whole file starts with the magic, and has it again before its last byte.
  std::string WhyIncomplete(const storage::FileInfo& info) const override {
    constexpr std::string_view kMagic = "ORC";
    const auto file = files_.Open(info.path);
    std::string head(std::min<size_t>(kMagic.size(), info.size), '\0');
    std::string tail(std::min<size_t>(kMagic.size() + 1, info.size), '\0');
    file->ReadAt(0, head);
    file->ReadAt(info.size - std::ssize(tail), tail);
    const bool whole = tail.starts_with(kMagic) && info.size > std::ssize(tail);
    return kMagic.starts_with(head) && !whole ? "it has no ORC footer" : "";
  }

 private:
  TypedPart Open(const FilePart& part) const override { return OpenAs(part, {}); }

  TypedPart OpenAs(const FilePart& part, const Schema& wanted) const override {
    const std::shared_ptr<const storage::ReadableFile> bytes = files_.Open(part.file.path);
    const std::shared_ptr<const orc::Reader> file = WithModule([&](const OrcModule& module) {
      return module.open(part.file.size, std::bind_front(&storage::ReadableFile::ReadAt, bytes));
    });
    const DataType type = TypeOf(file->getType(), 0);
    if (!type.Is(kStruct)) throw Unsupported("an ORC file whose rows are no structs");
    const Schema stored = NamedByPosition(type.fields(), wanted);
    return Conforming(stored, [=](const Schema& own) {
      return std::make_unique<StripeReader>(file, part, stored, own);
    });
  }

  storage::FileSystem& files_;
};

}  // namespace

FormatKind OrcKind() {
  return {.name = "orc",
          .extensions = {"orc"},
          .options = {Honoured("readerCaseSensitive")},
          .make = MakeFormat<OrcFormat>};
}

}  // namespace headrace::formats
