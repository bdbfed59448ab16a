#pragma once

#include "features/fields.h"
#include "types/data_type.h"

namespace headrace::features {

/// The type of the values that a JSON Schema describes. Throws for one that has no such type.
DataType TypeOfJsonSchema(const std::string& text);

}  // namespace headrace::features
