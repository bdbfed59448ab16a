#pragma once

#include <string_view>

#include "types/data_type.h"

// The types that inference passes through. VOID stands for "only nulls so far".
namespace headrace::formats {

/// Inference stops at these.
inline constexpr size_t kInferredFieldsMax = 20'480;
inline constexpr int kInferredDepthMax = 100;

/// Throws if `count` is past kInferredFieldsMax.
void CheckInferredFields(size_t count);
/// The same limits, for an Avro, Protobuf or ORC schema as it is written out.
void CheckSchemaSize(size_t fields, int depth);

/// The narrowest type that holds the values of both, which is STRING at worst. Fields are matched
/// by their exact names, and keep the order in which they came.
DataType CommonType(const DataType& a, const DataType& b);

/// `type` with the fields that differ only in case merged into the first of them.
DataType MergeCaseVariants(const DataType& type);

/// The DECIMAL that holds a number exactly as written, or DOUBLE if there is none.
DataType DecimalTypeOf(std::string_view number);

/// Whether `number` is one without an exponent, and has more digits than a DOUBLE is written with.
bool ExceedsDouble(std::string_view number);

/// Whether `number` is one whose digits the nearest DOUBLE does not give back.
bool IsRoundedByDouble(std::string_view number);

}  // namespace headrace::formats
