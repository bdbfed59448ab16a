#include "formats/json_writer.h"

#include <fmt/format.h>

#include <cmath>

#include "base/error.h"
#include "formats/read_options.h"
#include "types/base64.h"
#include "types/number_text.h"
#include "types/value_text.h"
#include "types/variant.h"

namespace headrace::formats {
namespace {

using kernel::ColumnView;

constexpr int64_t kMicrosPerDay = 86'400'000'000;

void AppendEscape(char c, std::string& out) {
  constexpr std::string_view kNamed = "\"\\\b\f\n\r\t";
  constexpr std::string_view kNames = "\"\\bfnrt";
  if (const size_t at = kNamed.find(c); at != kNamed.npos) {
    out += {'\\', kNames[at]};
  } else {
    out += fmt::format("\\u{:04X}", static_cast<int>(c));
  }
}

}  // namespace

void AppendJsonString(std::string_view text, std::string& out) {
  out += '"';
  size_t plain = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (static_cast<unsigned char>(text[i]) >= ' ' && text[i] != '"' && text[i] != '\\') continue;
    out += text.substr(plain, i - plain);
    AppendEscape(text[i], out);
    plain = i + 1;
  }
  out += text.substr(plain);
  out += '"';
}

class JsonWriter::Printer {
 public:
  Printer(const JsonWriter& writer, std::string& out) : writer_(writer), out_(out) {}

  void Any(const ColumnView& column, size_t row) {
    if (column.IsNull(row)) {
      out_ += "null";
    } else if (column.type().Is(TypeId::kStruct)) {
      const Schema& fields = column.type().fields();
      Object(fields, fields.empty() ? nullptr : &column.child(0), row);
    } else if (column.type().Is(TypeId::kArray)) {
      Array(column.child(0), column.Get<kernel::ListEntry>(row));
    } else if (column.type().Is(TypeId::kMap)) {
      Map(column.child(0), column.child(1), column.Get<kernel::ListEntry>(row));
    } else {
      Scalar(column, row);
    }
  }

  /// `columns` has an entry for each field.
  void Object(const Schema& fields, const ColumnView* columns, size_t row) {
    Open();
    for (size_t i = 0; i < fields.size(); ++i) {
      if (writer_.keep_nulls_ || !columns[i].IsNull(row)) Member(fields[i].name, columns[i], row);
    }
    Close();
  }

 private:
  void Array(const ColumnView& elements, kernel::ListEntry list) {
    out_ += '[';
    for (size_t i = 0; i < list.length; ++i) {
      if (i > 0) out_ += ',';
      if (writer_.pretty_) out_ += ' ';
      Any(elements, list.offset + i);
    }
    out_ += writer_.pretty_ ? " ]" : "]";
  }

  void Map(const ColumnView& keys, const ColumnView& values, kernel::ListEntry list) {
    Open();
    for (size_t i = list.offset; i < list.offset + list.length; ++i) {
      Member(KeyText(keys.GetValue(i), keys.type()), values, i);
    }
    Close();
  }

  /// Spark prints a key as it stores it, so that a date is its number of days.
  static std::string KeyText(const Value& key, const DataType& type) {
    if (key.is_null()) return "null";
    if (type.id() >= TypeId::kDate && type.id() <= TypeId::kDayTimeInterval) {
      return std::to_string(key.integer());
    }
    if (!type.Is(TypeId::kStruct) && !type.Is(TypeId::kArray)) return FormatValue(key, type);
    std::vector<std::string> items;
    for (const Value& item : key.items()) {
      items.push_back(
          KeyText(item, type.fields()[type.Is(TypeId::kArray) ? 0 : items.size()].type));
    }
    return "[" + JoinText(items, ",") + "]";
  }

  void Open() {
    out_ += '{';
    ++depth_;
  }

  void Member(std::string_view name, const ColumnView& column, size_t row) {
    if (out_.back() != '{') out_ += ',';
    if (writer_.pretty_) NewLine();
    AppendJsonString(name, out_);
    out_ += writer_.pretty_ ? " : " : ":";
    Any(column, row);
  }

  void Close() {
    --depth_;
    if (writer_.pretty_) out_.back() == '{' ? out_.push_back(' ') : NewLine();
    out_ += '}';
  }

  void NewLine() { out_.append("\n").append(2 * depth_, ' '); }

  void Scalar(const ColumnView& column, size_t row) {
    const DataType& type = column.type();
    switch (type.id()) {
      case TypeId::kString:
        return AppendJsonString(column.Get<std::string_view>(row), out_);
      case TypeId::kBinary:
        return AppendJsonString(EncodeBase64(column.Get<std::string_view>(row)), out_);
      case TypeId::kLong:
        return Whole(column.Get<int64_t>(row));
      case TypeId::kInt:
        return Whole(column.Get<int32_t>(row));
      case TypeId::kDate:
        return Time(writer_.date_format_, column.Get<int32_t>(row) * kMicrosPerDay, {});
      case TypeId::kTimestamp:
        return Time(writer_.timestamp_format_, column.Get<int64_t>(row), writer_.zone_);
      case TypeId::kTimestampNtz:
        return Time(writer_.timestamp_ntz_format_, column.Get<int64_t>(row), {});
      case TypeId::kVariant:
        return AppendVariantJson(VariantView(column.Get<std::string_view>(row)), writer_.zone_,
                                 out_);
      default:
        return AsCast(column.GetValue(row), type);
    }
  }

  void Whole(int64_t value) {
    const fmt::format_int text(value);
    out_.append(text.data(), text.size());
  }

  void Time(const DateTimePattern& pattern, int64_t micros, const TimeZone& zone) {
    text_.clear();
    pattern.Format(micros, zone, text_);
    AppendJsonString(text_, out_);
  }

  void AsCast(const Value& value, const DataType& type) {
    const bool bare = type.IsFloating() ? std::isfinite(value.real())
                                        : type.IsNumeric() || type.Is(TypeId::kBoolean);
    if (!bare) return AppendJsonString(FormatValue(value, type), out_);
    out_ += type.Is(TypeId::kDecimal) ? DecimalText(value.unscaled(), type.scale())
                                      : FormatValue(value, type);
  }

  /// As Java's BigDecimal prints itself: with an exponent below a millionth.
  static std::string DecimalText(Int128 unscaled, int scale) {
    std::string digits = FormatDecimal(unscaled < 0 ? -unscaled : unscaled, 0);
    const int exponent = static_cast<int>(digits.size()) - 1 - scale;
    if (exponent >= -6) return FormatDecimal(unscaled, scale);
    if (digits.size() > 1) digits.insert(1, ".");
    return fmt::format("{}{}E{}", unscaled < 0 ? "-" : "", digits, exponent);
  }

  const JsonWriter& writer_;
  std::string& out_;
  std::string text_;
  size_t depth_ = 0;
};

JsonWriter::JsonWriter(const Options& options, const TimeZone& zone)
    : keep_nulls_(!options.Bool("ignoreNullFields", true)),
      pretty_(options.Bool("pretty", false)),
      zone_(ZoneOf(options, zone)),
      date_format_(options.Text("dateFormat", "yyyy-MM-dd")),
      timestamp_format_(options.Text("timestampFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSXXXXX")),
      timestamp_ntz_format_(options.Text("timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss.SSS")) {}

void JsonWriter::Append(const ColumnView& column, size_t row, std::string& out) const {
  Printer(*this, out).Any(column, row);
}

void JsonWriter::AppendObject(const Schema& schema, std::span<const ColumnView> columns, size_t row,
                              std::string& out) const {
  Printer(*this, out).Object(schema, columns.data(), row);
}

}  // namespace headrace::formats
