#pragma once

#include "plan/environment.h"

// Reader options on what is no table.
namespace headrace::plan {

/// Throws for each option of `request` that could change rows. It is for a query that no option
/// reaches, so an Environment calls it before it answers with a view as a ResolvedQuery.
void CheckOptionsOfFixedQuery(const TableRequest& request);

/// The options that a stream over a view hands to the view's tables, as on Databricks.
class ViewOptions {
 public:
  /// Throws for the options that a view does not take.
  explicit ViewOptions(const TableRequest& view);

  /// Adds them to the request for a table that the view reads, or throws if they do not fit it.
  void AddTo(TableRequest& table);
  /// Throws if there are any, as a table function does not take them.
  void RefuseFor(const std::string& function) const;

 private:
  Error Refusal(const std::string& option, const std::string& reason) const;

  std::string view_;
  Options options_;
  int tables_ = 0;
};

}  // namespace headrace::plan
