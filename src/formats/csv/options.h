#pragma once

#include <string>

#include "formats/read_options.h"

namespace headrace::formats {

struct CsvOptions : ReadOptions {
  CsvOptions(const Options& options, const Settings& settings);

  std::string separator;
  /// Each is '\0' if there is none.
  char quote;
  char escape;
  char comment;
  /// No `escape` is given, so a record may double its quotes as RFC 4180 does.
  bool may_double_quotes;
  /// No `multiLine` is given, so a record that is sound only across lines is read across them.
  bool may_join_lines;
  bool separator_given;
  bool skip_rows_given;
  bool trim_leading;
  bool trim_trailing;

  std::string null_value;
  /// What a pair of quotes with nothing between them stands for.
  std::string empty_value;
  std::string nan_value;
  std::string positive_infinity;
  std::string negative_infinity;

  bool header;
  int64_t skip_rows;
  bool enforce_schema;
  bool prefer_date;
  /// Whether a column of dates and timestamps can be read as TIMESTAMP.
  bool dates_are_timestamps;
};

}  // namespace headrace::formats
