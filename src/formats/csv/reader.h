#pragma once

#include <memory>

#include "formats/csv/head.h"

namespace headrace::formats {

/// How a file's columns find those of the schema.
enum class CsvMatch {
  kByPosition,
  kByName,
};

/// What a reader tells its format once it has read its part.
using OnCsvEnd = std::function<void(const CsvRecords&)>;

/// Reads `part`, a part of the file that starts with `head`. `options` outlives the reader.
std::unique_ptr<kernel::BatchReader> ReadCsv(TextPart part, const CsvHead& head, CsvMatch match,
                                             const CsvOptions& options, ReadRequest request,
                                             OnCsvEnd on_end);

/// The records of `part` that are data.
CsvRecords DataRecords(TextPart& part, const CsvHead& head, const CsvOptions& options);

}  // namespace headrace::formats
