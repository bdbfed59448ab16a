#include "functions/binding/function.h"
#include "functions/binding/reuse.h"

#include "functions/implicit_casts.h"
#include "functions/time/shift.h"
#include "types/datetime_pattern.h"

namespace headrace::functions {
namespace {

using enum TypeId;

using TimeParser = Settings::TimeParser;

DateTimePattern ForFormatting(Text text) { return DateTimePattern(text); }
DateTimePattern Legacy(Text text) { return DateTimePattern(text, PatternRules::kLegacyStrict); }

DateTimePattern ForParsing(Text text) {
  const DateTimePattern pattern(text);
  pattern.CheckForParsing();
  return pattern;
}

bool LegacyReads(Text text, Text format, const TimeZone& zone) {
  try {
    return Legacy(format).ParseTimestamp(text, zone).has_value();
  } catch (const Error&) {
    return false;  // Spark 2 has no such pattern.
  }
}

TimeParser ParserOf(Call& call) {
  const TimeParser parser = call.settings.time_parser;
  if (parser == TimeParser::kLegacy) call.DependOn("legacy_patterns");
  return parser;
}

/// Argument 0 as a timestamp of `type`, read with the pattern in argument 1 if it is a string.
ExprPtr ParseWithPattern(Call& call, TypeId type) {
  if (!call.type(0).Is(kString)) {
    if (!IsDatetime(call.type(0)) && !call.type(0).Is(kVoid)) throw call.WrongType(0, "STRING");
    return call.Cast(call.args[0], type);
  }
  const TimeParser parser = type == kTimestamp ? ParserOf(call) : TimeParser::kCorrected;
  return call.Map(
      type,
      [patterns = Compiled(call, 1, parser == TimeParser::kLegacy ? Legacy : ForParsing), type,
       parser](Row& row, Text text, Text format) mutable -> std::optional<int64_t> {
        const DateTimePattern& pattern = patterns.Of(format);
        const auto micros = type == kTimestamp ? pattern.ParseTimestamp(text, row.settings.zone)
                                               : pattern.ParseTimestampNtz(text);
        if (micros) return micros;
        if (parser == TimeParser::kException && LegacyReads(text, format, row.settings.zone)) {
          throw Error("INCONSISTENT_BEHAVIOR_CROSS_VERSION.PARSE_DATETIME_BY_NEW_PARSER",
                      "'{}' fits the pattern '{}' only by Spark 2's rules", Excerpt(text), format)
              .Hint("set spark.sql.legacy.timeParserPolicy to LEGACY or CORRECTED");
        }
        return row.Fail("CANNOT_PARSE_TIMESTAMP",
                        "'{}' does not fit the pattern '{}'; try_to_timestamp gives NULL instead",
                        Excerpt(text), format);
      });
}

template <TypeId named>
ExprPtr Parse(Call& call) {
  const TypeId type =
      call.name.ends_with("to_timestamp") ? call.settings.dialect.timestamp_type : named;
  if (call.args.size() == 1) return WithNullable(call.Cast(call.args[0], type), true);
  return call.Cast(ParseWithPattern(call, type == kDate ? kTimestamp : type), type);
}

ExprPtr UnixTimestamp(Call& call) {
  if (call.args.empty()) {
    call.text = "unix_timestamp(current_timestamp(), yyyy-MM-dd HH:mm:ss)";
    return call.Apply("unix_seconds", {call.Apply("now", {})});
  }
  const ExprPtr micros =
      call.type(0).Is(kTimestampNtz) ? call.args[0] : ParseWithPattern(call, kTimestamp);
  return call.Map(kLong, {micros}, [](int64_t value) { return value / kMicrosPerSecond; });
}

ExprPtr Format(Call& call) {
  const auto compile = ParserOf(call) == TimeParser::kLegacy ? Legacy : ForFormatting;
  return call.Map([patterns = Compiled(call, 1, compile)](Row& row, int64_t micros,
                                                          Text format) mutable -> Text {
    patterns.Of(format).Format(micros, row.settings.zone, row.Buffer());
    return row.buffer;
  });
}

ExprPtr FromUnixTime(Call& call) {
  call.args[0] = call.Map(kTimestamp, {call.args[0]}, [](int64_t seconds) {
    return static_cast<uint64_t>(seconds) * kMicrosPerSecond;
  });
  return Format(call);
}

constexpr Function kFunctions[] = {
    {"to_date(value STRING|DATE|ANY_TIMESTAMP, [format STRING])",
     "A date, read with a pattern or as a cast does.", Parse<kDate>},
    {"try_to_date(value STRING|DATE|ANY_TIMESTAMP, [format STRING])",
     "As `to_date`, but NULL for bad text.", Lenient<Parse<kDate>>},
    {"to_timestamp to_timestamp_ltz(value STRING|DATE|ANY_TIMESTAMP|NUMERIC, [format STRING])",
     "A timestamp, read with a pattern or as a cast does.", Parse<kTimestamp>},
    {"try_to_timestamp(value STRING|DATE|ANY_TIMESTAMP|NUMERIC, [format STRING])",
     "As `to_timestamp`, but NULL for bad text.", Lenient<Parse<kTimestamp>>},
    {"to_timestamp_ntz(value STRING|DATE|ANY_TIMESTAMP, [format STRING])",
     "As `to_timestamp`, without a time zone.", Parse<kTimestampNtz>},
    {"unix_timestamp()", "The seconds since 1970, now.", UnixTimestamp},
    {"unix_timestamp to_unix_timestamp(value STRING|DATE|ANY_TIMESTAMP!, format STRING = "
     "'yyyy-MM-dd HH:mm:ss')",
     "The seconds since 1970.", UnixTimestamp},
    {"date_format(time TIMESTAMP, format STRING) -> STRING", "A time, written with a pattern.",
     Format},
    {"from_unixtime(seconds BIGINT, format STRING = 'yyyy-MM-dd HH:mm:ss') -> STRING?",
     "Seconds since 1970, written with a pattern.", FromUnixTime},
};

}  // namespace

extern constexpr FunctionGroup kTimeText = {"Dates and times", kFunctions};

}  // namespace headrace::functions
