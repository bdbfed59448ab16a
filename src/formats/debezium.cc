#include "formats/debezium.h"

#include <simdjson.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/json_text.h"
#include "base/text.h"
#include "types/base64.h"
#include "types/calendar.h"
#include "types/datetime_text.h"
#include "types/number_text.h"

namespace headrace::formats {
namespace {

using Text = std::string_view;

constexpr Text kMalformed = "MALFORMED_DEBEZIUM_EVENT";

/// An object's members or an array's items, as the JSON that they were written in, so that no
/// number loses a digit.
struct Members : std::vector<std::pair<std::string, Text>> {
  /// "null" if it is missing.
  Text operator[](Text key) const {
    const auto found = std::ranges::find(*this, key, &value_type::first);
    return found == end() ? "null" : found->second;
  }
};

/// A string's meaning; other values as they are written, and null as nothing.
std::string Plain(Text json) {
  return json.starts_with('"') ? ParseJsonString(json) : std::string(json == "null" ? "" : json);
}

int64_t Whole(Text json) {
  if (const auto number = ParseInt(Plain(json))) return *number;
  throw Error(kMalformed, "{} is no whole number", Excerpt(json));
}

/// From big-endian two's complement, in Base64.
std::string DecimalText(Text json, int64_t scale) {
  const std::optional<std::string> bytes = DecodeBase64(Plain(json));
  if (!bytes || bytes->empty() || bytes->size() > sizeof(Int128) || std::abs(scale) > 1000)
    throw Error(kMalformed, "{} is no decimal of up to 38 digits", Excerpt(json));
  auto bits = static_cast<unsigned __int128>(static_cast<signed char>(bytes->front()) < 0 ? -1 : 0);
  for (const unsigned char byte : *bytes) bits = bits << 8 | byte;
  const auto unscaled = static_cast<Int128>(bits);
  if (scale >= 0 && scale <= 38) return FormatDecimal(unscaled, static_cast<int>(scale));
  return fmt::format("{}E{}", unscaled, -scale);
}

/// How many of its units a type of time has in a second, or 0 if `name` is another type.
int64_t UnitsOf(Text name, Text kind) {
  if (!name.starts_with("io.debezium.time.") && !name.starts_with("org.apache.kafka.connect.data."))
    return 0;
  name.remove_prefix(name.rfind('.') + 1);
  if (!name.ends_with(kind)) return 0;
  name.remove_suffix(kind.size());
  return name.empty() ? 1000 : name == "Micro" ? 1'000'000 : name == "Nano" ? 1'000'000'000 : 0;
}

std::string TimeText(int64_t count, int64_t units, bool has_date) {
  const int64_t seconds = FloorDiv(count, units);
  if (seconds > INT64_MAX / 1'000'000 || seconds < INT64_MIN / 1'000'000)
    throw Error(kMalformed, "the time {} is out of range", count);
  if (!has_date && count < 0) return "-" + TimeText(-count, units, false);
  std::string text =
      has_date ? FormatTimestamp(seconds * 1'000'000)
               : fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (const int64_t rest = count - seconds * units)
    text += "." + std::to_string(units + rest).substr(1);
  return text;
}

constexpr size_t kPaddedSize = 22;

constexpr int64_t kClockStepMillisMax = 3'600'000;

int64_t NumberIn(Text padded) { return std::max<int64_t>(ParseInt(padded).value_or(0), 0); }

std::string Padded(Text json) {
  const std::string text = Plain(json);
  return fmt::format("{:0>{}}", text.substr(text.rfind('.') + 1), kPaddedSize);
}

/// `lsns` are the last commit before the event, and its own place. A transaction that was open at a
/// snapshot has changes that lie before the snapshot, and the last commit puts them after it. An
/// incremental snapshot's events have only `lsns`.
std::string PostgresSequence(Text lsn, const Members& lsns) {
  const bool has_both = lsns.size() == 2;
  const std::string own = Padded(lsn == "null" && has_both ? lsns.at(1).second : lsn);
  const std::string commit =
      has_both && lsns.at(0).second != "null" ? Padded(lsns.at(0).second) : "";
  return commit >= own ? commit + "/" + own : own;
}

/// `lsns` is the list in `source.sequence`.
std::string SequenceOf(const Members& envelope, const Members& source, const Members& lsns) {
  const auto joined = [&](std::initializer_list<Text> fields) {
    std::vector<std::string> parts;
    for (const Text field : fields) parts.push_back(Padded(source[field]));
    return JoinText(parts, "/");
  };
  const std::string connector = Plain(source["connector"]);
  if (source["pos"] != "null") {
    // Each MySQL server numbers its own binlog, so after a failover only time goes on. The
    // connector's follows the log, and a statement's does not.
    const Text time = envelope["ts_ms"] != "null" ? envelope["ts_ms"] : source["ts_ms"];
    return fmt::format("{}/{}@{}", Padded(time), joined({"file", "pos", "row"}),
                       joined({"server_id", "ts_ms"}));
  }
  if (source["lsn"] != "null" || connector == "postgresql")
    return PostgresSequence(source["lsn"], lsns);
  if (source["commit_lsn"] != "null" || connector == "sqlserver" || connector == "db2")
    return joined({"commit_lsn", "change_lsn", "event_serial_no"});
  if (source["commit_scn"] != "null") return joined({"commit_scn", "scn"});
  if (source["scn"] != "null" || connector == "oracle") return joined({"scn"});
  return source["ts_ms"] == "null" ? "" : joined({"ts_ms"});
}

}  // namespace

std::optional<BinlogPlace> BinlogPlace::Of(std::string_view sequence) {
  constexpr size_t kStep = kPaddedSize + 1;
  if (sequence.size() != 6 * kStep - 1 || sequence[4 * kStep - 1] != '@') return std::nullopt;
  return BinlogPlace{sequence.substr(0, kPaddedSize), sequence.substr(kStep, 3 * kStep - 1),
                     sequence.substr(4 * kStep, kPaddedSize), sequence.substr(5 * kStep)};
}

bool BinlogPlace::IsWithin(const BinlogPlace& other) const {
  if (server != other.server || position > other.position) return false;
  if (time <= other.time) return true;
  // A later statement at a lower position: the log was reset, or else it is a statement that did
  // not wait for a lock, or one from before a step of the server's clock. Snapshots have the server
  // 0.
  const auto file = [](const BinlogPlace& of) {
    return NumberIn(of.position.substr(0, kPaddedSize));
  };
  return position < other.position && server.find_first_not_of('0') != server.npos &&
         file(other) - file(*this) <= 1 &&
         NumberIn(time) - NumberIn(other.time) <= kClockStepMillisMax;
}

bool BinlogPlace::IsSentNear(const BinlogPlace& other) const {
  return NumberIn(sent) - NumberIn(other.sent) <= kClockStepMillisMax;
}

class DebeziumReader::Parser {
 public:
  std::optional<DebeziumEvent> Read(Text text) {
    if (text.empty() || text == "null") return std::nullopt;
    if (!IsJson(text)) throw Error(kMalformed, "it is no JSON");
    Members envelope = Split(text);
    if (std::ranges::count(envelope, "payload", &Members::value_type::first) > 0) {
      if (envelope["payload"] == "null") return std::nullopt;
      UseSchema(envelope["schema"]);
      envelope = Split(envelope["payload"]);
    } else {
      UseSchema("null");
    }
    const Members source = Split(envelope["source"]);
    const std::string lsns = Plain(source["sequence"]);
    DebeziumEvent event{
        .op = Plain(envelope["op"]),
        .sequence = SequenceOf(envelope, source, IsJson(lsns) ? Split(lsns) : Members()),
        .table = Plain(source["table"])};
    if (event.op == "t" || event.op == "m") return event;
    if (event.op != "c" && event.op != "r" && event.op != "u" && event.op != "d")
      throw Error(kMalformed, "it has no `op` of a change event");
    const Text side = event.op == "d" ? "before" : "after";
    if (!envelope[side].starts_with('{')) throw Error(kMalformed, "its `{}` is no row", side);
    Members row = Split(envelope[side]);
    if (std::erase_if(
            row, [&](const auto& cell) { return IsPlaceholder(cell.first, cell.second); }) > 0) {
      event.columns.emplace();
      for (const auto& [name, value] : row) event.columns->push_back(name);
    }
    event.data = Join(row, row_type_);
    return event;
  }

 private:
  static constexpr int kDepthMax = 100;

  /// Of Kafka Connect. An array has one field, with an empty name.
  struct Type {
    std::string name;
    int64_t scale = 0;
    std::map<std::string, Type> fields;
  };

  bool IsJson(Text text) {
    const auto fault = checker_.parse(text.data(), text.size()).error();
    return !fault || fault == simdjson::BIGINT_ERROR;
  }

  /// Whether the column's value stands for a large one that an update has not touched. Debezium
  /// writes the same word in the form of each type.
  bool IsPlaceholder(const std::string& column, Text json) {
    constexpr Text kWord = "__debezium_unavailable_value";
    constexpr Text kAsText[] = {
        R"("__debezium_unavailable_value")",
        R"("X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==")",  // Base64
        R"("b68a35a7-17ad-35b3-af2a-ae46edb4545a")",      // A UUID from the name
        R"("{\"__debezium_unavailable_value\":\"__debezium_unavailable_value\"}")"};  // An hstore
    const auto is_text = [&](Text value) { return std::ranges::count(kAsText, value) > 0; };
    const Members items = Split(json);
    if (items.size() != kWord.size()) return is_text(items.size() == 1 ? items.at(0).second : json);
    // An array of numbers has one for each letter.
    const auto type = row_type_.fields.find(column);
    const Type* item_type = type != row_type_.fields.end() && type->second.fields.contains("")
                                ? &type->second.fields.at("")
                                : nullptr;
    return std::ranges::equal(items, kWord, [&](const auto& item, char letter) {
      const bool is_decimal = item_type && item_type->name.ends_with("Decimal");
      const std::string number = Plain(is_decimal ? Decoded(item.second, *item_type) : item.second);
      return std::strtod(number.c_str(), nullptr) == letter;
    });
  }

  Members Split(Text json) {
    Members members;
    if (!json.starts_with('{') && !json.starts_with('[')) return members;
    const simdjson::padded_string copy(json);
    simdjson::ondemand::document document = splitter_.iterate(copy);
    const auto own = [&](Text raw) {
      return Trim(json.substr(raw.data() - copy.data(), raw.size()));
    };
    if (json.starts_with('[')) {
      for (auto item : document.get_array()) members.emplace_back("", own(item.raw_json()));
      return members;
    }
    for (auto field : document.get_object()) {
      std::string key(field.unescaped_key().value());
      members.emplace_back(std::move(key), own(field.value().raw_json()));
    }
    return members;
  }

  Type TypeOf(const Members& schema, int depth) {
    if (depth > kDepthMax) throw Error(kMalformed, "its schema is over {} deep", kDepthMax);
    Type type{Plain(schema["name"]),
              ParseInt(Plain(Split(schema["parameters"])["scale"])).value_or(0)};
    if (schema["items"] != "null") type.fields[""] = TypeOf(Split(schema["items"]), depth + 1);
    for (const auto& [none, text] : Split(schema["fields"])) {
      const Members field = Split(text);
      type.fields[Plain(field["field"])] = TypeOf(field, depth + 1);
    }
    return type;
  }

  void UseSchema(Text schema) {
    if (schema == schema_) return;
    Type envelope = TypeOf(Split(schema), 0);
    const char* side = envelope.fields.contains("after") ? "after" : "before";
    // Some writers give the row's schema in place of the envelope's.
    row_type_ = envelope.fields.contains(side) ? envelope.fields[side] : envelope;
    schema_ = schema;
  }

  std::string Join(const Members& members, const Type& type, bool is_array = false) {
    std::string out;
    for (const auto& [key, value] : members) {
      const auto field = type.fields.find(key);
      out += (out.empty() ? "" : ",") + (is_array ? "" : JsonString(key) + ":") +
             (field == type.fields.end() ? std::string(value) : Decoded(value, field->second));
    }
    return is_array ? "[" + out + "]" : "{" + out + "}";
  }

  /// Dates, times and decimals, as Spark reads them from JSON.
  std::string Decoded(Text json, const Type& type) {
    const std::string& name = type.name;
    if (json == "null") return "null";
    if (name == "org.apache.kafka.connect.data.Decimal" && json.starts_with('"'))
      return DecimalText(json, type.scale);
    if (name == "io.debezium.data.VariableScaleDecimal") {
      const Members parts = Split(json);
      return DecimalText(parts["value"], Whole(parts["scale"]));
    }
    if (UnitsOf(name, "Date") > 0) return JsonString(FormatDate(static_cast<int32_t>(Whole(json))));
    if (const int64_t units = UnitsOf(name, "Timestamp"))
      return JsonString(TimeText(Whole(json), units, /*has_date=*/true));
    if (const int64_t units = UnitsOf(name, "Time"))
      return JsonString(TimeText(Whole(json), units, /*has_date=*/false));
    if (type.fields.empty() || (json[0] != '{' && json[0] != '[')) return std::string(json);
    return Join(Split(json), type, json[0] == '[');
  }

  simdjson::dom::parser checker_;
  simdjson::ondemand::parser splitter_;
  std::string schema_ = "null";
  Type row_type_;
};

DebeziumReader::DebeziumReader() : parser_(std::make_unique<Parser>()) {}
DebeziumReader::~DebeziumReader() = default;

std::optional<DebeziumEvent> DebeziumReader::Read(std::string_view text) {
  try {
    return parser_->Read(Trim(text));
  } catch (const std::exception& error) {
    throw Error(kMalformed, "{}: {}", error.what(), Excerpt(text, 300))
        .Hint("from_debezium takes whole events, which no transformation has unwrapped");
  }
}

}  // namespace headrace::formats
