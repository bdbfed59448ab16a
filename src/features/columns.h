#pragma once

#include "kernel/expr.h"
#include "sql/query.h"
#include "types/settings.h"

// Dotted paths into a Stream's key and value.
namespace headrace::features {

/// The type at `path` within structs, or nullopt.
std::optional<DataType> TypeAt(DataType type, std::span<const std::string> path);

/// Whether `path` is one of `others`, or lies beneath one.
bool IsWithin(const sql::Name& path, const std::vector<sql::Name>& others);

/// Whether `type` has a field at `path`, which goes through arrays to their items. Throws if the
/// path leads into a value that has no fields, such as a map.
bool HasField(DataType type, const sql::Name& path);

/// Whether each field of `wanted`, at any depth, is in `type`.
bool HasAllFields(const DataType& type, const DataType& wanted);

/// Whether `type` is a struct without fields, or an array of such.
bool IsHollow(const DataType& type);

/// `type`, which lies at `path`, without the `excluded` fields and what they leave hollow.
DataType Without(const DataType& type, const sql::Name& path,
                 const std::vector<sql::Name>& excluded);

/// `given` as `type`. Struct fields match by name, also in arrays and maps; those that it lacks are
/// NULL.
kernel::ExprPtr Conformed(const kernel::ExprPtr& given, const DataType& type);

/// NULL of the type of `value` where `condition` holds.
kernel::ExprPtr NullIf(const kernel::ExprPtr& condition, const kernel::ExprPtr& value);

}  // namespace headrace::features
