#pragma once

#include <optional>
#include <string_view>

#include "types/data_type.h"
#include "types/settings.h"

// Classes of types, as signatures name them, and the casts that Spark adds to reach one.
namespace headrace::functions {

bool IsDatetime(const DataType& type);
bool IsAnsiInterval(const DataType& type);
bool IsInterval(const DataType& type);
/// Neither nested, VOID nor a calendar interval.
bool IsAtomic(const DataType& type);

/// The narrowest decimal that holds any value of a whole-number type; a decimal itself.
DataType DecimalFor(const DataType& type);

bool IsOfClass(const DataType& type, std::string_view name);
/// The type that a bare NULL gets.
DataType DefaultOfClass(std::string_view name);
/// The member of the class that a `from` is cast to without being asked, if there is one.
std::optional<DataType> ImplicitTarget(const DataType& from, std::string_view name,
                                       const Settings& settings);

/// The type that holds both without a string or a decimal being widened.
std::optional<DataType> TightestType(const DataType& a, const DataType& b,
                                     const Settings& settings);

}  // namespace headrace::functions
