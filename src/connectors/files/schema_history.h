#pragma once

#include <cstdint>
#include <optional>
#include <string>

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
/// or glob of the same files, if it goes beyond `own`.
std::optional<FileSchema> InheritSchema(storage::FileSystem& files, const std::string& folder,
                                        const Origin& origin, std::string_view format,
                                        const std::optional<FileSchema>& own,
                                        const ListingOptions& listing);

/// Notes for InheritSchema which files the schemas in `folder` are of.
void StoreOrigin(storage::FileSystem& files, const std::string& folder, const Origin& origin);

/// Stores `schema` under its number. False if another is stored there.
bool StoreSchema(storage::FileSystem& files, const std::string& folder, const FileSchema& schema);

}  // namespace headrace::connectors
