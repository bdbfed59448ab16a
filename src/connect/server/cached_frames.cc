#include <algorithm>

#include "connect/server/client_session.h"
#include "kernel/operands.h"
#include "kernel/query.h"

// DataFrame.cache, for the frames whose rows would differ if they were computed again.
namespace headrace::connect {
namespace {

std::string NameOfCache(int64_t plan_id) { return fmt::format("cache{}", plan_id); }

bool IsVolatile(const kernel::Rel& plan) {
  bool found = false;
  ForEachRel(plan, [&](const kernel::Rel& rel) {
    for (const kernel::ExprPtr& expr : ExprsOf(rel)) found = found || kernel::IsVolatile(*expr);
  });
  return found;
}

/// Text that changes when a table or file that `plan` reads does.
std::string InputVersions(const kernel::Rel& plan) {
  std::string versions;
  ForEachRel(plan, [&](const kernel::Rel& rel) {
    if (const auto* scan = rel.As<kernel::Scan>()) versions += scan->source->Snapshot()->Version();
  });
  return versions;
}

}  // namespace

sql::QueryPtr Request::WithCache(int64_t plan_id, const sql::QueryPtr& query) {
  const auto is_cached = [&](const Kept& kept) { return kept.storage_levels.contains(plan_id); };
  if (!reads_caches_ || !session_.WithKept(is_cached) || InPipeline()) return query;
  const plan::ResolvedQuery resolved = Resolve(query);
  if (resolved.rel->is_stream || !IsVolatile(*resolved.rel)) return query;

  const std::string versions = InputVersions(*resolved.rel);
  Kept::Cache cache = session_.WithKept([&](Kept& kept) { return kept.caches[plan_id]; });
  if (!cache.rows || cache.input_versions != versions) {
    std::vector<kernel::Batch> batches;
    Run(resolved, [&](kernel::Batch& batch) { batches.push_back(batch.Clone()); });
    const kernel::TablePtr table = kernel::MemoryTable(std::move(batches));
    cache = {session_.Offer(NameOfCache(plan_id), FixedSource(resolved.schema, table, "cache")),
             versions};
    session_.WithKept([&](Kept& kept) { kept.caches[plan_id] = cache; });
  }
  return sql::MakeQuery(cache.rows->node, {query});
}

void ClientSession::DropUnusedCaches() {
  WithKept([&](Kept& kept) {
    std::erase_if(kept.caches, [&](const auto& entry) {
      if (kept.storage_levels.contains(entry.first)) return false;
      Withdraw(NameOfCache(entry.first));
      return true;
    });
  });
}

}  // namespace headrace::connect
