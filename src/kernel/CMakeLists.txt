find_library(DUCKDB_LIBRARY duckdb REQUIRED)
foreach(codec lz4 snappy z zstd)
  find_library(${codec}_LIBRARY ${codec} REQUIRED)
  list(APPEND codecs ${${codec}_LIBRARY})
endforeach()
headrace_layer(kernel USES types storage LIBRARIES ${DUCKDB_LIBRARY} ${codecs})
target_include_directories(hr_kernel SYSTEM PRIVATE
  ${DUCKDB_HEADERS}/src/include
  ${DUCKDB_HEADERS}/extension/parquet/include
  ${DUCKDB_HEADERS}/third_party/fastpforlib
  ${DUCKDB_HEADERS}/third_party/parquet
  ${DUCKDB_HEADERS}/third_party/thrift)
target_compile_definitions(hr_kernel PRIVATE NDEBUG)

# The plan's own files do not see DuckDB.
target_precompile_headers(hr_kernel PRIVATE <duckdb.hpp>)
set_source_files_properties(explain.cc expr.cc parts.cc rel.cc row_key.cc stored_variants.cc table.cc
  nested_evaluation.cc operands.cc parquet_writer.cc parquet/encodings.cc parquet/file_writer.cc
  parquet/leaf_writer.cc
  PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
