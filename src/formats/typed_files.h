#pragma once

#include "formats/file_format.h"
#include "formats/json_writer.h"

namespace headrace::formats {

inline constexpr std::string_view kRebaseModes = "CORRECTED|LEGACY|EXCEPTION";

/// A part of a file that states its own schema.
struct TypedPart {
  using Read = std::function<std::unique_ptr<kernel::BatchReader>(const Schema&)>;

  Schema stored;
  /// Gives the columns that it is asked for, as kernel::ParquetFile::Read does. All its readers cut
  /// their batches at the same rows.
  Read read;
};

/// The part of a format whose `read_own` gives only columns of `stored`, as they are there.
TypedPart Conforming(Schema stored, TypedPart::Read read_own);

/// What Parquet, Avro and ORC share: merging the files' schemas, and rescuing what does not fit.
class TypedFormat : public FileFormat {
 public:
  bool ReadsIncomplete() const final { return false; }
  Schema Infer(const FilePart& part) const final;
  Schema Settle(std::span<const Schema> drafts) const final;
  std::unique_ptr<kernel::BatchReader> Read(const FilePart& part, ReadRequest request) const final;

 protected:
  explicit TypedFormat(const FormatSpec& spec);
  virtual TypedPart Open(const FilePart& part) const = 0;
  /// For a format whose files may not name their columns.
  virtual TypedPart OpenAs(const FilePart& part, const Schema& /*wanted*/) const {
    return Open(part);
  }

 private:
  JsonWriter writer_;
  /// Whether an inferred schema has the columns of all files, or those of the first.
  bool merges_files_;
  /// Whether a column whose name differs in case is rescued and not read.
  bool case_sensitive_;
};

/// The parts of `stored` for which `wanted`, as which it can be read, has no field; or VOID.
DataType Surplus(const DataType& stored, const DataType& wanted);

}  // namespace headrace::formats
