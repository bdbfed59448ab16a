#pragma once

#include <functional>
#include <mutex>

#include "server/pipelines/activity.h"

namespace headrace::server {

/// Keeps a pipeline's Activity up to date: from its event log, whoever wrote that, and while an
/// update runs in this process from the events themselves. Safe to share among threads.
class Journal {
 public:
  Journal(warehouse::Warehouse& warehouse, std::string pipeline)
      : warehouse_(warehouse), pipeline_(std::move(pipeline)) {}

  /// What `read` makes of the activity as it is now.
  Json Look(const std::function<Json(const Activity&)>& read);

  // An update of this process is announced, may begin and be heard, and is then closed.
  void Announce(const std::string& update_id, Json request);
  void Begin();
  void OnEvent(const Entry& entry);
  void Close(const std::string& update_id, const std::string& state,
             const std::vector<Error>& errors);

 private:
  void CatchUp();
  void ReadLog();

  warehouse::Warehouse& warehouse_;
  std::string pipeline_;
  std::mutex mutex_;
  Activity activity_;
  bool is_live_ = false;
  int64_t log_version_ = -1;
};

}  // namespace headrace::server
