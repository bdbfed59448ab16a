#include "formats/read_options.h"

#include "base/text.h"
#include "formats/rejected.h"
#include "types/datetime_text.h"

namespace headrace::formats {
namespace {

ParseMode ModeOf(const Options& options) {
  const std::string mode = options.Text("mode", "PERMISSIVE");
  if (EqualsIgnoreCase(mode, "PERMISSIVE")) return ParseMode::kPermissive;
  if (EqualsIgnoreCase(mode, "DROPMALFORMED")) return ParseMode::kDropMalformed;
  if (EqualsIgnoreCase(mode, "FAILFAST")) return ParseMode::kFailFast;
  throw Error("INVALID_OPTION_VALUE",
              "`mode` must be PERMISSIVE, DROPMALFORMED or FAILFAST, not '{}'", mode);
}

std::optional<DateTimePattern> PatternOf(const Options& options, std::string_view key,
                                         bool legacy) {
  const auto text = options.Get(key);
  if (!text) return std::nullopt;
  DateTimePattern pattern(*text, legacy ? PatternRules::kLegacyLenient : PatternRules::kCurrent);
  pattern.CheckForParsing();
  return pattern;
}

}  // namespace

TimeZone ZoneOf(const Options& options, const TimeZone& session_zone) {
  return options.Has("timeZone") ? TimeZone::Named(*options.Get("timeZone")) : session_zone;
}

TimeFormats::TimeFormats(const Options& options, const Settings& settings)
    : zone_(ZoneOf(options, settings.zone)),
      legacy_(settings.time_parser == Settings::TimeParser::kLegacy),
      infers_ntz_(settings.dialect.timestamp_type == TypeId::kTimestampNtz),
      date_(PatternOf(options, "dateFormat", legacy_)),
      timestamp_(PatternOf(options, "timestampFormat", legacy_)),
      timestamp_ntz_(PatternOf(options, "timestampNTZFormat", false)) {
  if (!legacy_) return;
  if (!date_) date_.emplace("yyyy-MM-dd", PatternRules::kLegacyLenient);
  if (!timestamp_) timestamp_.emplace("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", PatternRules::kLegacyLenient);
}

std::optional<int32_t> TimeFormats::Date(std::string_view text) const {
  if (!date_) return ParseDate(text);
  const auto days = date_->ParseDate(text);
  return days || !legacy_ ? days : ParseDate(text);
}

std::optional<int64_t> TimeFormats::Timestamp(std::string_view text) const {
  if (!timestamp_) return ParseTimestamp(text, zone_);
  const auto micros = timestamp_->ParseTimestamp(text, zone_);
  return micros || !legacy_ ? micros : ParseTimestamp(text, zone_);
}

std::optional<int64_t> TimeFormats::TimestampNtz(std::string_view text) const {
  if (timestamp_ntz_) return timestamp_ntz_->ParseTimestampNtz(text);
  return NamesZone(text) ? std::nullopt : ParseTimestampNtz(text);
}

bool TimeFormats::LooksLikeDate(std::string_view text) const {
  static const DateTimePattern iso("yyyy-MM-dd");
  return !legacy_ && (date_ ? *date_ : iso).ParseDate(text).has_value();
}

std::optional<TypeId> TimeFormats::TimestampTypeOf(std::string_view text) const {
  if (infers_ntz_ && TimestampNtz(text)) return TypeId::kTimestampNtz;
  const auto micros = legacy_ ? timestamp_->ParseTimestamp(text, zone_) : Timestamp(text);
  return micros ? std::optional(TypeId::kTimestamp) : std::nullopt;
}

ReadOptions::ReadOptions(const Options& options, const Settings& settings)
    : mode(ModeOf(options)),
      corrupt_column(options.Text("columnNameOfCorruptRecord", "_corrupt_record")),
      case_sensitive(options.Bool("readerCaseSensitive", true)),
      multi_line(options.Bool("multiLine", false)),
      times(options, settings) {
  const std::string locale = options.Text("locale", "en-US");
  if (!EqualsIgnoreCase(locale, "en-US") && !EqualsIgnoreCase(locale, "en")) {
    throw Unsupported(fmt::format("the locale '{}'", locale));
  }
}

std::vector<KeyRule> ReadOptions::RulesWith(std::vector<KeyRule> others) {
  others.insert(
      others.end(),
      {Honoured("charset"), Honoured("columnNameOfCorruptRecord"), Honoured("dateFormat"),
       Honoured("encoding"), Honoured("lineSep"), Refused("locale", "en-US|en"), Honoured("mode"),
       Honoured("multiLine"), Honoured("readerCaseSensitive"), Honoured("timestampFormat"),
       Honoured("timestampNTZFormat"), Honoured("timeZone")});
  return others;
}

std::optional<size_t> ReadOptions::FindCorruptColumn(const Schema& schema) const {
  const auto column = FindField(schema, corrupt_column);
  if (column && !schema[*column].type.Is(TypeId::kString)) {
    throw Error("INVALID_CORRUPT_RECORD_TYPE", "`{}` takes malformed records, so it must be STRING",
                corrupt_column);
  }
  return column;
}

void ReadOptions::CheckModeOfFunction(std::string_view function) const {
  if (mode != ParseMode::kDropMalformed) return;
  throw Error("PARSE_MODE_UNSUPPORTED", "{} takes the modes PERMISSIVE and FAILFAST only",
              function);
}

Error MalformedRecord(std::string_view text, std::string_view problem) {
  last_rejected = text;
  return Error("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", "malformed record, as {}: {}",
               problem, Excerpt(text))
      .Hint("mode PERMISSIVE reads what it can of such a record");
}

std::string IncompatibilityProblem(std::string_view name, const DataType& type,
                                   std::string_view value) {
  return fmt::format("`{}` is {} and cannot hold {}", name, Excerpt(type.ToSql()),
                     Excerpt(value, 40));
}

}  // namespace headrace::formats
