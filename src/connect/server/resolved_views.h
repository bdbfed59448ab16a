#pragma once

#include <map>
#include <mutex>
#include <string>

#include "plan/environment.h"
#include "warehouse/access_checks.h"

namespace headrace::connect {

/// Views that are kept as plans, such as those of `global_temp`. Safe to share among threads.
class ResolvedViews {
 public:
  /// Keeps what `resolve` gives, with the privileges, row filters and masks that it met.
  void Add(const std::string& name, const std::function<plan::ResolvedQuery()>& resolve,
           bool replace);
  /// Whether there was one.
  bool Remove(const std::string& name);
  bool Has(const std::string& name);
  /// With column ids of its own. Throws if there is none, or if those no longer hold.
  plan::ResolvedQuery Find(const std::string& name);

 private:
  struct View {
    plan::ResolvedQuery query;
    std::shared_ptr<warehouse::AccessChecks> access;
  };

  std::mutex mutex_;
  std::map<std::string, View, LessIgnoreCase> views_;
};

}  // namespace headrace::connect
