#pragma once

#include "delta/transaction.h"

namespace headrace::warehouse {

inline constexpr const char* kQuarantineProperty = "pipelines.quarantine";
/// The last column of a quarantine.
inline constexpr const char* kBrokenRules = "_broken_rules";

inline bool HasQuarantine(const Options& properties) {
  return properties.Bool(kQuarantineProperty, false);
}

/// The columns of a quarantine that has `held`, if any, and takes rows of the columns `given`.
/// Throws QUARANTINE_TYPE_CHANGED if no type can hold a column of both.
Schema QuarantineColumns(const Schema& held, const Schema& given);

/// Where one flow keeps the rows that its table's expectations dropped: a log and files as those of
/// a Delta table. The version that counts is the one that the target's own log names, so rows enter
/// and leave with the target's commit. Later versions are of attempts that failed.
class QuarantineLog {
 public:
  /// As of one version of `target`.
  QuarantineLog(const kernel::Engine& engine, const delta::Snapshot& target,
                const std::string& flow);
  /// The flows that have one.
  static std::vector<std::string> FlowsOf(const delta::Snapshot& target);

  /// Null if there is none yet.
  const delta::SnapshotPtr& held() const { return held_; }
  /// The start of a next version, for rows of the columns `given`.
  delta::Snapshot Draft(const Schema& given, bool keeps_rows) const;
  /// Stores `next`, unless it is what is held, and makes `target` the commit that puts it in force.
  void Save(delta::Snapshot next, delta::Transaction& target);
  /// Removes the files that left some time ago. Call it only after that commit.
  void CollectGarbage();

 private:
  std::string app_id_;
  delta::Log log_;
  delta::SnapshotPtr held_;
  bool has_removed_ = false;
};

}  // namespace headrace::warehouse
