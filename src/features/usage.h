#pragma once

#include <ctime>
#include <map>
#include <mutex>

#include "features/stream.h"
#include "pipeline/update/event.h"

namespace headrace::features {

/// How the ingestion of each Stream is doing, kept in a file that any process can read. Safe to
/// share among threads.
class Usage {
 public:
  explicit Usage(warehouse::Warehouse& warehouse) : warehouse_(warehouse) {}

  /// `records`, `cpu_seconds` and, if the last attempt failed, `error`.
  static Json Read(warehouse::Warehouse& warehouse, const std::string& pipeline);

  void OnEvent(const std::string& pipeline, const pipeline::Event& event);
  void Fail(const std::string& pipeline, const Error& error);
  /// Shares the processor time since the last call among the Streams, by the time that their epochs
  /// took, and writes what has changed.
  void Save();

 private:
  struct News {
    int64_t records = 0;
    int64_t millis = 0;
    std::string error;  ///< Empty while it works.
  };

  warehouse::Warehouse& warehouse_;
  std::mutex mutex_;
  std::map<std::string, News> news_;
  std::clock_t counted_ = std::clock();
};

}  // namespace headrace::features
