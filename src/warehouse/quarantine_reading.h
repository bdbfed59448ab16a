#pragma once

#include "plan/environment.h"

namespace headrace::warehouse {

inline constexpr std::string_view kQuarantineFunction = "quarantine";

/// A table as the update that is being resolved will leave it.
struct PlannedQuarantine {
  Options properties;
  bool starts_empty = false;
  /// The columns of each of its flows.
  std::vector<Schema> queries;
};

/// The rows of `quarantine(TABLE(t))`. It takes the right to read all of `t`, which is looked up in
/// `environment`. `plan_of`, if given, is asked after that.
kernel::SourcePtr ReadQuarantine(
    plan::Environment& environment, const plan::TableFunctionRequest& request,
    const std::function<std::optional<PlannedQuarantine>(const sql::Name&)>& plan_of = {});

}  // namespace headrace::warehouse
