#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/key_table.h"
#include "base/options.h"
#include "types/data_type.h"
#include "types/datetime_pattern.h"
#include "types/settings.h"

namespace headrace::formats {

enum class ParseMode { kPermissive, kDropMalformed, kFailFast };

/// The zone that the `timeZone` option names, or else the session's.
TimeZone ZoneOf(const Options& options, const TimeZone& session_zone);

/// Reads dates and timestamps by the format options, or as casts do where there are none.
class TimeFormats {
 public:
  TimeFormats(const Options& options, const Settings& settings);

  std::optional<int32_t> Date(std::string_view text) const;
  std::optional<int64_t> Timestamp(std::string_view text) const;
  /// Text that names a zone is none.
  std::optional<int64_t> TimestampNtz(std::string_view text) const;

  /// Whether inference takes `text` for a date.
  bool LooksLikeDate(std::string_view text) const;
  /// The type of timestamp that inference takes `text` for, if any.
  std::optional<TypeId> TimestampTypeOf(std::string_view text) const;

 private:
  TimeZone zone_;
  /// Whether patterns are Spark 2's. What they cannot read is then read as a cast does.
  bool legacy_;
  bool infers_ntz_;
  std::optional<DateTimePattern> date_;
  std::optional<DateTimePattern> timestamp_;
  std::optional<DateTimePattern> timestamp_ntz_;
};

/// The options that JSON, CSV and XML share.
struct ReadOptions {
  ReadOptions(const Options& options, const Settings& settings);

  /// `others`, and the options that are read here and by TextEncoding.
  static std::vector<KeyRule> RulesWith(std::vector<KeyRule> others);

  /// The column of `schema` that takes the text of malformed records. Throws unless it is STRING.
  std::optional<size_t> FindCorruptColumn(const Schema& schema) const;
  /// Throws for a mode that from_json and from_csv cannot follow, as they cannot drop a row.
  void CheckModeOfFunction(std::string_view function) const;

  ParseMode mode;
  std::string corrupt_column;
  bool case_sensitive;
  bool multi_line;
  TimeFormats times;
};

/// What FAILFAST throws. `problem` is a clause such as "it is not valid JSON".
Error MalformedRecord(std::string_view text, std::string_view problem);
/// The problem of a value that its column cannot hold.
std::string IncompatibilityProblem(std::string_view name, const DataType& type,
                                   std::string_view value);

}  // namespace headrace::formats
