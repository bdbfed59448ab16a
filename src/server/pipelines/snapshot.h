#pragma once

#include <map>
#include <memory>

#include "server/pipelines/spec.h"

namespace headrace::server {

/// A pipeline's settings and a copy of its code. Paths of data still lead to the project's folder.
class Snapshot {
 public:
  /// Throws DEPLOYMENT_TOO_LARGE.
  static Snapshot Take(PipelineSpec spec);
  static Snapshot Read(warehouse::Warehouse& warehouse, const std::string& folder);
  void Write(warehouse::Warehouse& warehouse, const std::string& folder) const;

  /// The spec, whose code is on the local disk for as long as the pointer lives. `folder` is where
  /// the snapshot was written.
  std::shared_ptr<const PipelineSpec> Open(warehouse::Warehouse& warehouse,
                                           const std::string& folder) const;

  size_t file_count() const { return files_.size(); }
  bool operator==(const Snapshot&) const = default;

 private:
  std::string spec_;                          // JSON, with the paths of code as in `files_`.
  std::map<std::string, std::string> files_;  // By relative path.
};

}  // namespace headrace::server
