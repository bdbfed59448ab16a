#pragma once

#include <optional>

#include "base/error.h"
#include "parquet_reader.hpp"
#include "types/data_type.h"

// The columns of a Parquet file, in Spark's types.
namespace headrace::kernel::duck {

/// A type that Spark lacks becomes BINARY with a mark, which Mismatch reports.
Field FieldOf(const duckdb::ParquetColumnSchema& column,
              const duckdb_parquet::FileMetaData& footer);

/// Adds to `field`, which FieldOf made from `column`, the ids of the file.
Field WithIds(Field field, const duckdb::ParquetColumnSchema& column,
              const duckdb_parquet::FileMetaData& footer);

/// About the first field of `wanted` that `stored` has in a type that cannot be read so.
std::optional<Error> Mismatch(const Field& stored, const DataType& wanted);

}  // namespace headrace::kernel::duck
