#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "storage/file_system.h"

namespace headrace::catalog {

/// Each value is a JSON object, as text.
using Records = std::map<std::string, std::string>;

/// A map kept as numbered, immutable files, so that any number of processes can change it with no
/// more than put-if-absent. Safe to share among threads.
class RecordLog {
 public:
  RecordLog(storage::FileSystem& files, std::string folder)
      : files_(files), folder_(std::move(folder)) {}

  std::shared_ptr<const Records> Read();
  /// A number that grows with each change.
  int64_t Version();

  /// Applies `change` atomically. It is called again whenever another writer gets there first.
  void Update(const std::function<void(Records&)>& change);

 private:
  std::string PathOf(int64_t number) const;
  void CatchUp();

  storage::FileSystem& files_;
  std::string folder_;
  std::mutex mutex_;
  std::shared_ptr<const Records> records_;
  int64_t next_ = 0;
};

}  // namespace headrace::catalog
