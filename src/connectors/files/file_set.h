#pragma once

#include <memory>
#include <span>
#include <string>

#include "connectors/files/file_source.h"
#include "connectors/files/listing.h"
#include "connectors/files/schema_history.h"
#include "connectors/files/source_options.h"
#include "formats/file_format.h"

namespace headrace::connectors {

inline constexpr const char* kFileIsGone = "it is gone";

/// Where a source's files are, how they are read, and as which columns. Immutable.
class FileSet {
 public:
  /// Takes the schema that is given, or else the one that is stored, or else infers one.
  FileSet(const kernel::Engine& engine, FileSourceSpec spec);

  const kernel::Engine& engine() const { return engine_; }
  const FileSourceSpec& spec() const { return spec_; }
  const SourceOptions& options() const { return options_; }
  const formats::FileFormat& format() const { return *format_; }
  const FileSchema& file_schema() const { return file_schema_; }
  /// Of a stream.
  const Origin& origin() const { return origin_; }
  /// Whether `file_schema` was inferred, inherited or changed here, and so is not stored yet.
  bool inferred() const { return inferred_; }
  /// The options that shape the schema, if they fit it and are not stored with it yet.
  const std::optional<Options>& unrecorded_options() const { return unrecorded_options_; }

  /// The columns from files and folders, then that of rescued values, then `_metadata`.
  const Schema& schema() const { return schema_; }
  size_t data_columns() const { return data_columns_; }
  bool rescues() const { return rescues_; }
  /// There is no hidden `_metadata` if the data has a column of that name.
  size_t hidden_columns() const { return schema_.size() - data_columns_ - rescues_; }

  std::string Describe() const;
  ListedFiles List(const ListingHooks& hooks = {}) const;
  /// The same, and none if the path is not found.
  ListedFiles FilesAtHand() const;
  /// The first `data_columns()` of the schema that the source would have with `file_schema`.
  Schema DataColumns(const FileSchema& file_schema) const;
  /// The schema of what is in `files`. Works on the calling thread alone unless `parallel`.
  Schema InferData(std::span<const ListedFile> files, bool parallel) const;
  /// The same, passing over the values in text that are no numbers.
  Schema InferNumbers(std::span<const ListedFile> files) const;

  /// To be called in a catch block around the reading of `file`. Warns if the options say to pass
  /// over such a file; otherwise throws the error with the file's name.
  void HandleReadError(const storage::FileInfo& file) const;
  /// Of a stream's file; nullopt if the kernel does not tell.
  std::optional<bool> IsOpenForWriting(const ListedFile& file) const;
  /// Why `file` seems to be half-written, or empty.
  std::string WhyIncomplete(const storage::FileInfo& file) const;

 private:
  std::optional<FileSchema> StoredSchema();
  void MakeFormat();
  formats::FormatSpec FormatSpec(Options options) const;
  /// Fits `file_schema_`, which was stored, to options that have changed since. Throws if they
  /// would infer other columns.
  void FollowOptions(const FileSchema& stored);
  /// What a set of shaping options infers, from those of `files` that it can read.
  FileSchema InferWith(Options shaping, const std::string& format, const ListedFiles& files) const;
  Schema Infer(const formats::FileFormat& format, std::span<const ListedFile> files, bool parallel,
               bool skips_incompatibilitys = false) const;
  /// Fills in `file_schema_`, listing and reading files only for what the options leave open.
  void Discover();
  /// The newest complete files, within the limits of a stream's sample, oldest first.
  ListedFiles Sample(const ListedFiles& files) const;

  const kernel::Engine& engine_;
  FileSourceSpec spec_;
  SourceOptions options_;
  std::string path_;
  Origin origin_;
  std::unique_ptr<formats::FileFormat> format_;
  FileSchema file_schema_;
  bool inferred_ = false;
  std::optional<Options> unrecorded_options_;
  bool rescues_ = false;
  Schema schema_;
  size_t data_columns_ = 0;
};

using FileSetPtr = std::shared_ptr<const FileSet>;

/// The value of `_metadata` for the rows of `file`.
Value FileMetadata(const storage::FileInfo& file);

}  // namespace headrace::connectors
