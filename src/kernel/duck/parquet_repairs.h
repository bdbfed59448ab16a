#pragma once

#include "parquet_reader.hpp"
#include "types/legacy_calendar.h"

// Where DuckDB's reading of Parquet differs from Spark's.
namespace headrace::kernel::duck {

/// DuckDB takes a repeated group of one field for that field, also where the group is the list's
/// element. Puts a group between the two there, and returns whether it did.
bool WrapLoneFields(duckdb_parquet::FileMetaData& footer);

/// Has `reader` give nanoseconds as they are stored, and with `raw_strings`, strings as bytes. Call
/// it before the scan starts.
void ReadAsStored(duckdb::ParquetReader& reader, bool raw_strings);

/// The calendars of a file.
struct Calendars {
  Calendars() = default;
  /// `options` say what holds if Spark did not write it.
  Calendars(const duckdb_parquet::FileMetaData& footer, const Options& options);

  /// What applies to a leaf; null for nothing.
  const Rebase* Of(const duckdb::ParquetColumnSchema& leaf,
                   const duckdb_parquet::FileMetaData& footer) const;
  void Apply(duckdb::Vector& values, size_t rows, const duckdb::ParquetColumnSchema& column,
             const duckdb_parquet::FileMetaData& footer) const;

  Rebase annotated;
  Rebase int96;
};

}  // namespace headrace::kernel::duck
