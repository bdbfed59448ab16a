#pragma once

#include <optional>
#include <string>

#include "delta/actions.h"
#include "types/time_zone.h"
#include "types/value.h"

namespace headrace::delta {

bool IsPartitionColumn(const Metadata& metadata, std::string_view name);

/// A value as the log holds it. An empty string is NULL there.
std::optional<std::string> FormatPartitionValue(const Value& value, const DataType& type);

/// The value that `file` has for `physical`. `zone` applies to a timestamp that names none.
Value PartitionValue(const DataFile& file, const Field& physical, const TimeZone& zone);

/// "name=value", as one harmless path segment.
std::string PartitionFolder(std::string_view name, const std::optional<std::string>& value);

/// Whether it is a partition column in which an empty value is stored as NULL.
bool StoresEmptyAsNull(const Metadata& table, const Field& column);

}  // namespace headrace::delta
