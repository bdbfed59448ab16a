#pragma once

#include "base/options.h"
#include "functions/binding/call.h"

// The constant arguments of from_json and its kin.
namespace headrace::functions {

/// A schema or a type, as DDL or as JSON, with everything in it nullable.
DataType SchemaArgument(Call& call, size_t index);
/// A map of strings; none if there is no such argument.
Options OptionsArgument(Call& call, size_t index);
/// A string that is not NULL.
std::string TextArgument(Call& call, size_t index);

}  // namespace headrace::functions
