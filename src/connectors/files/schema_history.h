#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/options.h"
#include "connectors/files/origin.h"
#include "storage/file_system.h"
#include "types/data_type.h"

namespace headrace::connectors {

/// What a source knows of its files, before hints are applied.
struct FileSchema {
  /// Its place in a stream's history.
  int64_t number = 0;
  std::string format;
  Schema data;
  Schema partitions;

  bool operator==(const FileSchema&) const = default;
};

/// The last schema stored in `folder`, if there is one.
std::optional<FileSchema> LoadSchema(storage::FileSystem& files, const std::string& folder);

/// The last schema that a stream of the same query stored beside `folder`, under another spelling
/// or glob of the same files and with the same `shaping` options, if it goes beyond `own`.
std::optional<FileSchema> InheritSchema(storage::FileSystem& files, const std::string& folder,
                                        const Origin& origin, std::string_view format,
                                        const Options& shaping,
                                        const std::optional<FileSchema>& own,
                                        const ListingOptions& listing);

/// Notes for InheritSchema which files the schemas in `folder` are of.
void StoreOrigin(storage::FileSystem& files, const std::string& folder, const Origin& origin);

/// Each set of options that has inferred the schemas in `folder` or was found to fit them, oldest
/// first. There are several at once where two streams of a flow read one path. 0.1.0 stored none.
std::vector<Options> LoadShapingOptions(storage::FileSystem& files, const std::string& folder);
void AddShapingOptions(storage::FileSystem& files, const std::string& folder,
                       const Options& options);

/// The keys whose values differ, for a message.
std::string ChangedOptions(const Options& before, const Options& now);

/// Stores `schema` under its number. False if another is stored there.
bool StoreSchema(storage::FileSystem& files, const std::string& folder, const FileSchema& schema);

}  // namespace headrace::connectors
