#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/files/listing.h"
#include "types/value.h"

// Columns whose values are in the names of folders, as in `day=2024-01-31/`.
namespace headrace::connectors {

/// The columns that `options` name, or else those that all of `files` have in the same order.
Schema InferPartitions(std::span<const ListedFile> files, const SourceOptions& options,
                       bool infer_types, const Dialect& dialect);

/// The value that the path of `file` gives `column`, which may be NULL; nullopt if it gives none.
/// Throws if the value does not fit.
std::optional<Value> PartitionValue(const ListedFile& file, const Field& column,
                                    const TimeZone& zone);

}  // namespace headrace::connectors
