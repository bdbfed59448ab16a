#pragma once

#include <memory>

#include "storage/file_system.h"

namespace headrace::kernel {

/// The files that work is done with. Safe to share among threads. It outlives all
/// that is made from it.
class Engine {
 public:
  struct Limits {
    size_t threads = 0;        ///< 0 for all cores.
    int64_t memory_bytes = 0;  ///< 0 for what the machine or its cgroup has.
  };

  /// A process has one pool of threads and one memory budget, so the latest limits hold for all.
  Engine(std::shared_ptr<storage::FileSystem> files, Limits limits);

  storage::FileSystem& files() const { return *files_; }

 private:
  std::shared_ptr<storage::FileSystem> files_;
};

}  // namespace headrace::kernel
