#pragma once

#include <map>
#include <mutex>
#include <tuple>

#include "formats/csv/records.h"

namespace headrace::formats {

/// Finds how whole files are quoted, once for all their parts. Safe to share among threads.
class CsvQuotings {
 public:
  /// All three outlive it.
  CsvQuotings(storage::FileSystem& files, const TextEncoding& encoding, const CsvOptions& options)
      : files_(files), encoding_(encoding), options_(options) {}

  /// The first record that is sound in only one way decides, so this may read the whole file.
  /// Without one, what Spark does not write speaks for a spreadsheet: a lone backslash in quotes, a
  /// byte-order mark, or CRLF.
  CsvQuoting Of(const storage::FileInfo& file);

 private:
  CsvQuoting Find(const storage::FileInfo& file) const;
  bool StartsAsOnWindows(const storage::FileInfo& info) const;

  storage::FileSystem& files_;
  const TextEncoding& encoding_;
  const CsvOptions& options_;
  std::mutex mutex_;
  /// Of the last few files, by path, size and time.
  std::map<std::tuple<std::string, int64_t, int64_t>, CsvQuoting> known_;
};

}  // namespace headrace::formats
