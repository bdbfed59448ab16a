#pragma once

#include <string>

#include "types/sized_strings.h"

// What CHAR and VARCHAR ask of a written value, as SQL over the expression `value`.
namespace headrace::warehouse {

/// Pads each CHAR, and cuts off the spaces past each length. A string that is too long stays whole.
std::string FittedSql(const std::string& value, const DataType& type, const StringSizes& sizes);

/// Whether no string is longer than it may be; never NULL.
std::string FitsSql(const std::string& value, const DataType& type, const StringSizes& sizes);

}  // namespace headrace::warehouse
