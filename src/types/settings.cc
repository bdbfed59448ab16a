#include "types/settings.h"

#include <algorithm>
#include <array>

namespace headrace {
namespace {

constexpr const char* kAnsi = "spark.sql.ansi.enabled";
constexpr const char* kZone = "spark.sql.session.timeZone";
constexpr const char* kPrecisionLoss = "spark.sql.decimalOperations.allowPrecisionLoss";
constexpr const char* kIgnoreNullFields = "spark.sql.jsonGenerator.ignoreNullFields";
constexpr const char* kSizeOfNull = "spark.sql.legacy.sizeOfNull";
constexpr const char* kEscapedLiterals = "spark.sql.parser.escapedStringLiterals";

/// A setting whose values stand for those of a `T`, from 0. The first is the default.
template <class T>
struct Choice {
  T In(const Options& configuration) const {
    const std::string value = configuration.Text(key, values[0]);
    const auto found = std::ranges::find_if(
        values, [&](std::string_view one) { return EqualsIgnoreCase(one, Trim(value)); });
    return static_cast<T>(found == values.end() ? 0 : found - values.begin());
  }
  Options::Map::value_type Entry(T value) const {
    return {key, std::string(values.at(static_cast<size_t>(value)))};
  }

  const char* key;
  std::array<std::string_view, 3> values;
};

constexpr Choice<bool> kLastKeyWins{"spark.sql.mapKeyDedupPolicy", {"EXCEPTION", "LAST_WIN"}};
constexpr Choice<bool> kNoZone{"spark.sql.timestampType", {"TIMESTAMP_LTZ", "TIMESTAMP_NTZ"}};
constexpr Choice<Settings::TimeParser> kTimeParser{"spark.sql.legacy.timeParserPolicy",
                                                   {"CORRECTED", "EXCEPTION", "LEGACY"}};
constexpr Choice<Settings::StoreAssignment> kStoreAssignment{"spark.sql.storeAssignmentPolicy",
                                                             {"ANSI", "LEGACY", "STRICT"}};

}  // namespace

Dialect Dialect::From(const Options& configuration) {
  return {kNoZone.In(configuration) ? TypeId::kTimestampNtz : TypeId::kTimestamp,
          configuration.Bool(kEscapedLiterals, false)};
}

Settings Settings::From(const Options& configuration) {
  return {.ansi = configuration.Bool(kAnsi, true),
          .zone = TimeZone::Named(configuration.Text(kZone, "UTC")),
          .last_key_wins = kLastKeyWins.In(configuration),
          .time_parser = kTimeParser.In(configuration),
          .store_assignment = kStoreAssignment.In(configuration),
          .allow_precision_loss = configuration.Bool(kPrecisionLoss, true),
          .ignore_null_fields = configuration.Bool(kIgnoreNullFields, true),
          .legacy_size_of_null = configuration.Bool(kSizeOfNull, true),
          .dialect = Dialect::From(configuration)};
}

Options Settings::ToConfiguration() const {
  const auto text = [](bool value) { return value ? "true" : "false"; };
  return {{kAnsi, text(ansi)},
          {kZone, zone.name()},
          kLastKeyWins.Entry(last_key_wins),
          kTimeParser.Entry(time_parser),
          kStoreAssignment.Entry(store_assignment),
          {kPrecisionLoss, text(allow_precision_loss)},
          {kIgnoreNullFields, text(ignore_null_fields)},
          {kSizeOfNull, text(legacy_size_of_null)},
          kNoZone.Entry(dialect.timestamp_type == TypeId::kTimestampNtz),
          {kEscapedLiterals, text(dialect.verbatim_strings)}};
}

}  // namespace headrace
