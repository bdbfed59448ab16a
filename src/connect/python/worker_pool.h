#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "connect/python/process.h"

namespace headrace::connect {

/// The processes that run Python functions: one for each thread that calls at once, started when
/// first needed. Safe to share among threads.
class WorkerPool {
 public:
  /// Takes the result of MountsForPython. Call it before any worker starts.
  void SetMounts(std::string mounts) { mounts_ = std::move(mounts); }
  /// The folders that workers import the user's modules from.
  void SetImportPath(const std::vector<std::string>& folders);

  /// Calls the pickled `function` on an Arrow stream, and returns the stream of its results. `call`
  /// is JSON that says how. Throws PYTHON_EXCEPTION with the traceback.
  std::string Call(std::string_view call, std::string_view function, std::string_view arguments);

  /// A worker for the caller alone. Its first message must start with `import_path()`.
  std::unique_ptr<PythonProcess> Take();
  /// Takes back a worker that has finished its work.
  void Return(std::unique_ptr<PythonProcess> worker);
  std::string import_path();

 private:
  std::mutex mutex_;
  std::string mounts_;
  std::string import_path_;
  std::vector<std::unique_ptr<PythonProcess>> idle_;
};

/// What a worker answers. Throws PYTHON_EXCEPTION with the traceback.
std::string ResultOf(std::vector<std::string> reply);

}  // namespace headrace::connect
