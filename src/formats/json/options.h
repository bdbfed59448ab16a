#pragma once

#include "formats/read_options.h"

namespace headrace::formats {

/// What is taken for JSON beyond the standard.
struct JsonDialect {
  bool single_quotes = true;
  bool non_numeric_numbers = true;
  bool comments = false;
  bool unquoted_names = false;
  bool leading_zeros = false;
  bool any_escape = false;
  bool control_characters = false;
};

struct JsonOptions : ReadOptions {
  JsonOptions(const Options& options, const Settings& settings)
      : ReadOptions(options, settings),
        dialect{.single_quotes = options.Bool("allowSingleQuotes", true),
                .non_numeric_numbers = options.Bool("allowNonNumericNumbers", true),
                .comments = options.Bool("allowComments", false),
                .unquoted_names = options.Bool("allowUnquotedFieldNames", false),
                .leading_zeros = options.Bool("allowNumericLeadingZeros", false),
                .any_escape = options.Bool("allowBackslashEscapingAnyCharacter", false),
                .control_characters = options.Bool("allowUnquotedControlChars", false)},
        primitives_as_string(options.Bool("primitivesAsString", false)),
        prefers_decimal(options.Bool("prefersDecimal", false)),
        infer_timestamp(options.Bool("inferTimestamp", false)),
        drop_null_fields(options.Bool("dropFieldIfAllNull", false)) {}

  JsonDialect dialect;
  bool primitives_as_string;
  bool prefers_decimal;
  bool infer_timestamp;
  bool drop_null_fields;
  /// Whether a STRING column takes a number or an object as written, rather than reprinted.
  bool verbatim_strings = false;
  /// Whether a fraction with more digits than a DOUBLE holds is inferred as a STRING, and read into
  /// one as written.
  bool keeps_digits = false;
  /// As in FormatSpec.
  bool only_numbers = false;
};

}  // namespace headrace::formats
