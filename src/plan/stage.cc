#include "plan/stage.h"

#include <algorithm>
#include <ranges>

namespace headrace::plan {

using kernel::Column;
using kernel::ExprPtr;

Column Stage::Add(ExprPtr expr) { return Add({Column::For(*expr), std::move(expr)}); }

Column Stage::AddElements(ExprPtr array, bool outer) {
  const DataType type = array->type;
  return Add({Column::New(type.element(), outer || type.contains_null()), std::move(array), outer});
}

Column Stage::Add(Entry entry) {
  positions_[entry.column.id] = entries_.size();
  return entries_.emplace_back(std::move(entry)).column;
}

void Stage::Change(const std::function<ExprPtr(const ExprPtr&)>& change) {
  for (Entry& entry : entries_) entry.expr = change(entry.expr);
}

void Stage::ForEachOpen(const kernel::Expr& expr, const std::function<void(size_t)>& visit) const {
  ForEachReference(expr, [&](kernel::ColumnId id) {
    const auto found = positions_.find(id);
    if (found != positions_.end() && !entries_[found->second].computed) visit(found->second);
  });
}

DraftPtr Stage::ComputeFor(const kernel::Expr& expr, DraftPtr input) {
  ForEachOpen(expr, [&](size_t i) { entries_[i].wanted = true; });
  return ComputeWanted(std::move(input));
}

DraftPtr Stage::ComputeWindowsBeforeGenerators(DraftPtr input) {
  const auto generates = [](const Entry& entry) { return entry.generates_outer.has_value(); };
  if (std::ranges::none_of(entries_, generates)) return input;
  for (Entry& entry : entries_) entry.wanted = entry.expr->As<kernel::Window>() != nullptr;
  return ComputeWanted(std::move(input));
}

DraftPtr Stage::ComputeAll(DraftPtr input) {
  for (Entry& entry : entries_) entry.wanted = entry.generates_outer.has_value();
  input = ComputeWanted(std::move(input));
  for (Entry& entry : entries_) entry.wanted = true;
  return ComputeWanted(std::move(input));
}

DraftPtr Stage::ComputeWanted(DraftPtr input) {
  for (const Entry& entry : std::views::reverse(entries_)) {
    if (entry.wanted) ForEachOpen(*entry.expr, [&](size_t i) { entries_[i].wanted = true; });
  }
  // A layer holds entries that need only those of earlier layers.
  std::vector<std::vector<Entry*>> layers;
  std::vector<size_t> layer_of(entries_.size());
  for (size_t at = 0; at < entries_.size(); ++at) {
    Entry& entry = entries_[at];
    if (!entry.wanted || entry.computed) continue;
    size_t& layer = layer_of[at];
    ForEachOpen(*entry.expr, [&](size_t i) { layer = std::max(layer, layer_of[i] + 1); });
    if (layer == layers.size()) layers.emplace_back();
    layers[layer].push_back(&entry);
  }
  for (const std::vector<Entry*>& layer : layers) {
    kernel::Project project;
    std::vector<Column> added;
    for (Entry* entry : layer) {
      entry->computed = true;
      if (const auto outer = entry->generates_outer) {
        input = MakeDraft(kernel::Generate{entry->expr, *outer}, {input}, {entry->column});
      } else {
        project.exprs.push_back(entry->expr);
        added.push_back(entry->column);
      }
    }
    if (!added.empty()) input = MakeDraft(std::move(project), {input}, std::move(added));
  }
  return input;
}

}  // namespace headrace::plan
