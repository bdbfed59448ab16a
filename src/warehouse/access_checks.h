#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <set>
#include <stop_token>
#include <string>
#include <string_view>

#include "catalog/catalog.h"

namespace headrace::warehouse {

/// A row filter, a mask or the like is not what a plan was made with. Planning again goes on.
inline constexpr std::string_view kAccessChanged = "ACCESS_CHANGED";

/// The privileges, row filters and masks that a plan was made under. Whatever keeps a plan, as a
/// stream does, checks them again. Safe to share among threads once it is recorded.
class AccessChecks {
 public:
  /// While it lives, the checks that this thread makes go to `checks`, and to no outer recording.
  class Recording {
   public:
    explicit Recording(AccessChecks& checks);
    ~Recording();
    Recording(const Recording&) = delete;

   private:
    AccessChecks* outer_;
  };

  /// Adds `check`, which throws once it no longer holds, to this thread's recording, if there is
  /// one. Of those with the same `key`, the first is kept.
  static void Record(catalog::Catalog& catalog, std::string key, std::function<void()> check);

  /// Records that `read` gave `seen`. Another value throws ACCESS_CHANGED, which names `what`.
  template <class Seen, class Read>
  static void RecordValue(catalog::Catalog& catalog, const std::string& what, Seen seen,
                          Read read) {
    Record(catalog, what, [&catalog, what, seen = std::move(seen), read = std::move(read)] {
      if (catalog.Look(read) != seen) ThrowChanged(what);
    });
  }

  /// What `read` makes of the catalog now, which is recorded so.
  template <class Read>
  static auto Look(catalog::Catalog& catalog, const std::string& what, Read read) {
    auto seen = catalog.Look(read);
    RecordValue(catalog, what, seen, std::move(read));
    return seen;
  }

  /// Records that the plan reads `table` through a row filter or a mask.
  static void RecordPolicies(const std::string& table);
  const std::set<std::string>& tables_with_policies() const { return tables_with_policies_; }

  /// Adds all of these to this thread's recording.
  void RecordAll() const;

  /// Throws PERMISSION_DENIED or ACCESS_CHANGED. It runs the checks only if the catalog has changed
  /// since they last passed.
  void Recheck() const;

 private:
  [[noreturn]] static void ThrowChanged(const std::string& what);

  catalog::Catalog* catalog_ = nullptr;
  std::map<std::string, std::function<void()>> checks_;
  std::set<std::string> tables_with_policies_;
  mutable std::atomic<int64_t> passed_version_ = -1;
};

/// Calls `work`, which has no epochs to check between, with a token that `stop` stops. A check that
/// fails meanwhile stops it too, and is then thrown.
void WhileAllowed(const AccessChecks& checks, const std::stop_token& stop,
                  const std::function<void(const std::stop_token&)>& work);

}  // namespace headrace::warehouse
