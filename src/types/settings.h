#pragma once

#include "base/options.h"
#include "types/data_type.h"
#include "types/time_zone.h"

namespace headrace {

/// The settings that change how SQL text is parsed.
struct Dialect {
  /// What the type name TIMESTAMP means.
  TypeId timestamp_type = TypeId::kTimestamp;
  /// Whether a backslash in a string literal stands for itself.
  bool verbatim_strings = false;

  static Dialect From(const Options& configuration);
};

/// The settings that change what an expression means. types/setting_table.h lists all settings.
struct Settings {
  /// Whose rules date patterns follow.
  enum class TimeParser {
    kCorrected,
    kException,  ///< As kCorrected, but text that only kLegacy can read is an error.
    kLegacy,     ///< Spark 2's.
  };
  /// Which casts a write into a table may make.
  enum class StoreAssignment { kAnsi, kLegacy, kStrict };

  bool ansi = true;
  TimeZone zone;
  /// Whether a map keeps the last value of a key that occurs twice, rather than failing.
  bool last_key_wins = false;
  TimeParser time_parser = TimeParser::kCorrected;
  StoreAssignment store_assignment = StoreAssignment::kAnsi;
  /// Whether decimal arithmetic gives up digits after the point to keep those before it.
  bool allow_precision_loss = true;
  /// Whether JSON is written without its NULL fields, where no option says.
  bool ignore_null_fields = true;
  /// Whether `size(NULL)` is -1 outside ANSI mode.
  bool legacy_size_of_null = true;
  Dialect dialect;

  static Settings From(const Options& configuration);
  /// The configuration that From turns into these, with every key.
  Options ToConfiguration() const;
};

}  // namespace headrace
