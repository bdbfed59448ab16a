#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/key_table.h"
#include "base/options.h"
#include "kernel/engine.h"
#include "kernel/table.h"
#include "types/settings.h"

namespace headrace::formats {

/// The records that start in the bytes [begin, end) of a file. Nothing past `file.size` is read.
struct FilePart {
  storage::FileInfo file;
  int64_t begin = 0;
  int64_t end = 0;
};

inline constexpr int64_t kWholeFile = INT64_MAX;

/// Keeps the readers of one table from flooding the user. Safe to share among threads.
class WarningBudget {
 public:
  /// Whether one more warning may be given.
  bool Take();

 private:
  std::atomic<int64_t> left_ = 20;
};

struct ReadRequest {
  bool Ignores(std::string_view name) const;
  /// The types of the batches that FileFormat::Read gives.
  std::vector<DataType> BatchTypes() const;

  /// All the columns that come from the file, and which of them are needed.
  Schema schema;
  std::vector<bool> wanted;
  /// Names in the file that are neither read nor rescued.
  std::vector<std::string> ignored;

  /// Whether values that reach no column are rescued, and whether they are needed.
  bool rescue = false;
  bool rescued_wanted = false;
  /// The `_file_path` among rescued values, or empty for none.
  std::string rescued_path;

  /// If set, is shown the inferred schema of data that has fields beyond `schema`. Unless it
  /// throws, they are rescued.
  std::function<void(const Schema&)> on_new_fields;
  std::shared_ptr<WarningBudget> warnings = std::make_shared<WarningBudget>();
};

struct FormatSpec {
  Options options;
  Settings settings;
  /// Otherwise text formats infer STRING for each column.
  bool infer_types = true;
  /// The schema is the user's, so that its names need not be the file's.
  bool schema_given = false;
  /// Follows Spark's own readers where they differ from Auto Loader.
  bool as_spark = false;
  /// Inference passes over values that are no numbers, to find what a column must widen to.
  bool only_numbers = false;
};

/// One kind of file, with its options. Safe to share among threads; it outlives its readers.
/// Errors about a file's content do not name the file: the caller does.
class FileFormat {
 public:
  virtual ~FileFormat() = default;

  /// The columns of a format that is not inferred, or none.
  virtual Schema FixedSchema() const { return {}; }
  /// Throws if the format cannot be read as `schema`.
  virtual void CheckSchema(const Schema& /*schema*/) const {}

  /// A good size for the parts of `file`. If it is not kWholeFile, any size will do.
  virtual int64_t PartBytes(const storage::FileInfo& file) const = 0;
  /// Why `file` seems to be half-written, or empty. Reads little of it.
  virtual std::string WhyIncomplete(const storage::FileInfo& /*file*/) const { return ""; }
  /// Whether such a file can be read all the same, once it is clear that no more will come.
  virtual bool ReadsIncomplete() const { return true; }
  /// Whether the bytes before `offset` are whole records, and a part from there has all the others.
  virtual bool ResumesAt(const storage::FileInfo& /*file*/, int64_t /*offset*/) const {
    return false;
  }

  /// A draft of the part's schema, for Settle.
  virtual Schema Infer(const FilePart& /*part*/) const { return FixedSchema(); }
  /// The schema of all the parts whose drafts these are; empty if they show none.
  virtual Schema Settle(std::span<const Schema> /*drafts*/) const { return FixedSchema(); }

  /// Batches have the columns of `request.schema`, then a STRING of rescued values. Those that
  /// are not wanted hold nothing that may be read.
  virtual std::unique_ptr<kernel::BatchReader> Read(const FilePart& part,
                                                    ReadRequest request) const = 0;

  std::vector<FilePart> Cut(const storage::FileInfo& file) const;
};

/// A format's entry in the list of formats.
struct FormatKind {
  std::string_view name;
  std::vector<std::string_view> extensions;
  std::vector<KeyRule> options;
  std::unique_ptr<FileFormat> (*make)(const kernel::Engine& engine, const FormatSpec& spec);
};

template <class Format>
std::unique_ptr<FileFormat> MakeFormat(const kernel::Engine& engine, const FormatSpec& spec) {
  return std::make_unique<Format>(engine, spec);
}

std::span<const FormatKind> FormatKinds();
/// Ignores case. Throws for a format that is unknown or not supported.
const FormatKind& FormatNamed(std::string_view name);
/// The format that a file's name suggests, or empty.
std::string FormatOfFile(std::string_view path);

/// What follows the last dot in a file's name, or empty.
std::string_view Extension(std::string_view path);

FormatKind AvroKind();
FormatKind BinaryKind();
FormatKind CsvKind();
FormatKind JsonKind();
FormatKind OrcKind();
FormatKind ParquetKind();
FormatKind TextKind();
FormatKind XmlKind();

}  // namespace headrace::formats
