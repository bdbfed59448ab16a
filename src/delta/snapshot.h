#pragma once

#include <memory>
#include <string>

#include "delta/file_list.h"

namespace headrace::delta {

/// A table at one version.
struct Snapshot {
  std::string root;
  int64_t version = -1;
  Protocol protocol;
  Metadata metadata;
  FileList files;
  std::map<std::string, AppVersion> apps;
  std::map<std::string, std::string> domains;

  std::optional<int64_t> VersionOf(const std::string& app_id) const;
};
using SnapshotPtr = std::shared_ptr<const Snapshot>;

/// Brings a snapshot forward, one commit or checkpoint file at a time.
class Replay {
 public:
  explicit Replay(Snapshot start);

  void Apply(const Actions& actions);
  /// Throws DELTA_LOG_DAMAGED if the log held no metadata or no protocol.
  SnapshotPtr Finish(int64_t version) &&;

  /// The `remove` actions met, less the files that came back.
  Files Tombstones() const;

 private:
  Snapshot snapshot_;
  bool has_protocol_;
  std::map<std::string, FilePtr> tombstones_;
};

}  // namespace headrace::delta
