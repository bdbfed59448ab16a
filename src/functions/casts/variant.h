#pragma once

#include "functions/casts/scalar.h"
#include "types/variant.h"

namespace headrace::functions {

/// Writes `value` to `out` as its type. A part that has no such form is NULL or, if the rules say
/// so, throws INVALID_VARIANT_CAST.
void CastFromVariant(const VariantView& value, Slot out, const CastRules& rules);

/// Structs, and maps with string keys, become objects.
std::string ToVariant(Cell value);

}  // namespace headrace::functions
