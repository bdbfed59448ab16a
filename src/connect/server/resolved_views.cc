#include "connect/server/resolved_views.h"

namespace headrace::connect {

void ResolvedViews::Add(const std::string& name,
                        const std::function<plan::ResolvedQuery()>& resolve, bool replace) {
  const auto access = std::make_shared<warehouse::AccessChecks>();
  const warehouse::AccessChecks::Recording recording(*access);
  plan::ResolvedQuery query = resolve();
  if (query.rel->is_stream) throw Unsupported("a global view of a stream");
  const std::lock_guard lock(mutex_);
  if (!replace && views_.contains(name)) {
    throw Error("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", "there is already a global view {}", name);
  }
  views_.insert_or_assign(name, View{std::move(query), access});
}

bool ResolvedViews::Remove(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return views_.erase(name) > 0;
}

bool ResolvedViews::Has(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return views_.contains(name);
}

plan::ResolvedQuery ResolvedViews::Find(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto found = views_.find(name);
  if (found == views_.end()) {
    throw Error("TABLE_OR_VIEW_NOT_FOUND", "there is no view {}", name);
  }
  const auto& [query, access] = found->second;
  try {
    access->Recheck();
  } catch (const Error& error) {
    if (!error.Is(warehouse::kAccessChanged)) throw;
    throw Error("GLOBAL_VIEW_OUTDATED", "{} since the view {} was made", error.message(), name)
        .Hint("make the view again");
  }
  access->RecordAll();
  std::vector<kernel::Column> output;
  for (const kernel::Column& column : query.rel->output)
    output.push_back(kernel::Column::New(column.type, column.nullable));
  return {kernel::MakeRel(kernel::Reuse(), {query.rel}, output), query.schema};
}

}  // namespace headrace::connect
