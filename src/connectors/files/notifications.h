#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <set>

#include "connectors/files/file_set.h"
#include "storage/objects/queue.h"

namespace headrace::connectors {

/// Finds a stream's new files in S3's notifications. It lists the source until one listing has been
/// read to its end, and again after each `backfillInterval`, when its path or filters change, and
/// when messages may have expired unread or gone to another stream.
class Notifications {
 public:
  /// Null unless the source is in S3 and names a queue. `folder` is the stream's own.
  static std::unique_ptr<Notifications> For(const FileSetPtr& set, const nlohmann::json& position,
                                            const std::string& folder);

  Notifications(FileSetPtr set, const nlohmann::json& position, const std::string& folder);

  /// All files that may be new.
  ListedFiles Look(ListingHooks hooks);
  /// Whether the position should be stored even if the last Look found nothing.
  bool must_record() const;
  /// Adds to a position, after some of those files or after all.
  void Record(nlohmann::json& position, bool all);
  /// Call it once all those files have been committed.
  void Acknowledge();

 private:
  /// Whether another stream may have taken messages since the last listing.
  bool IsShared() const;

  FileSetPtr set_;
  storage::Queue queue_;
  /// A folder with a file for each stream that uses the queue, or empty; and this stream's name in
  /// it. A stream writes its file before it takes messages.
  std::string readers_folder_;
  std::string reader_;
  int64_t noted_millis_ = 0;
  /// What the messages since the last Acknowledge tell of.
  std::set<std::string> objects_;
  int64_t backfill_millis_;
  /// When the last listing began that was read to its end, and the last of all; 0 for none.
  int64_t listed_millis_;
  int64_t listing_millis_ = 0;
  /// When the last Look began that emptied the queue and was read to its end; what the position
  /// says of that; and when the last Look began, if it emptied the queue.
  int64_t drained_millis_;
  int64_t recorded_millis_;
  int64_t draining_millis_ = 0;
  /// For how long after `drained_millis_` no message can have expired.
  int64_t trusted_millis_;
};

}  // namespace headrace::connectors
