#pragma once

#include <string>
#include <vector>

#include "formats/csv/records.h"

namespace headrace::formats {

/// What the first records of a CSV file tell.
struct CsvHead {
  /// Reads `text`, which starts where the file does.
  CsvHead(TextPart text, const CsvOptions& options);

  /// Throws if the file seems to have another form than the options say. `given_columns` is how
  /// many the user's schema has, if there is one.
  void CheckForm(std::optional<size_t> given_columns) const;

  /// The first record's cells and line; none if the file has no record.
  std::vector<std::string> cells;
  int64_t line = 0;
  /// The columns: by the header, made distinct as Spark does, or by position.
  std::vector<std::string> names;
  /// How many lines come before the data.
  int64_t lines_skipped = 0;
  /// Why the file seems to need other options, or empty; and, if reading it as it is would give
  /// wrong rows, the option that tells how it is meant.
  std::string advice;
  std::string deciding_option;
  bool names_separator = false;
  /// As CsvRecords has it after the first records.
  bool doubles_quotes = false;
  /// For CsvRecords::set_file_quoting. May be empty.
  std::function<CsvQuoting()> quoting;
};

/// What each cell is read as, by position: `columns`, and those of `ignored` where the header's
/// `names` have them.
std::vector<std::string> CsvPositions(std::span<const std::string> names,
                                      std::vector<std::string> columns,
                                      std::span<const std::string> ignored);

}  // namespace headrace::formats
