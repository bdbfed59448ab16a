#pragma once

namespace headrace {

/// A field of a user-defined type, such as an ML vector, has the type in which that is stored. Its
/// metadata keeps Spark's JSON for it under this key, so that a schema is written as it was read.
inline constexpr const char* kUserDefinedTypeKey = "headrace.userDefinedType";

}  // namespace headrace
