#include "incremental/changes/narrowing.h"

#include <algorithm>

#include "base/vectors.h"
#include "incremental/changes/narrowed_table.h"
#include "incremental/changes/plan_parts.h"
#include "incremental/changes/plans.h"

namespace headrace::incremental {
namespace {

using kernel::Expr;
using kernel::ExprPtr;
using kernel::Join;
using kernel::Op;
using kernel::Rel;
using kernel::RelPtr;
using kernel::Subquery;

/// Keys are gathered only if they are this many times fewer than the rows to be narrowed.
constexpr int64_t kRowsPerKeyMin = 4;
constexpr int64_t kKeysMax = 1'000'000;
/// Up to these, gathering costs less than opening a file that the keys might rule out.
constexpr int64_t kFewKeys = 2048, kFewBytes = 512 << 10;

class Leading final : public kernel::Source {
 public:
  Leading(Schema schema, kernel::TablePtr rows)
      : schema_(std::move(schema)), rows_(std::move(rows)) {}

  const Schema& schema() const override { return schema_; }
  std::string Describe() const override { return "rows"; }
  kernel::TablePtr Snapshot() const override { return rows_; }

 private:
  Schema schema_;
  kernel::TablePtr rows_;
};

struct ScannedColumn {
  NarrowedTable* table;
  size_t column;
  auto operator<=>(const ScannedColumn&) const = default;
};

/// Where a column's values come from: each is NULL, or a value of one of these. Taking from their
/// tables the rows with some value changes only output rows that have that value or NULL.
using Origin = std::vector<ScannedColumn>;
using Origins = std::map<kernel::ColumnId, Origin>;

/// A condition holds only for rows whose `column` has one of the values of `values`.
struct Demand {
  kernel::ColumnId column;
  DataType type;
  Origin values;
};

/// The plan needs only those rows whose `target` has one of the values of `values`.
struct Link {
  ScannedColumn target;
  DataType type;
  Origin values;
};

const Origin* Find(const Origins& origins, const Expr& expr) {
  const auto* ref = expr.As<kernel::ColumnRef>();
  const auto found = ref ? origins.find(ref->id) : origins.end();
  return found == origins.end() ? nullptr : &found->second;
}

Origins Merged(Origins inner, const Origins& outer) {
  inner.insert(outer.begin(), outer.end());
  return inner;
}

/// Gives each scan of a plan a table of its own, and finds the links among them.
class Linker {
 public:
  struct Part {
    RelPtr rel;
    Origins origins;
    /// What it asks of the columns of an enclosing query, if it is to have any row.
    std::vector<Demand> demands;
  };

  Part Visit(const Rel& rel, const Origins& outer) {
    if (const auto* scan = rel.As<kernel::Scan>()) return VisitScan(*scan->source, rel);
    // Mentions of one Reuse or Recurse must stay one plan.
    if (rel.As<kernel::Reuse>() || rel.As<kernel::Recurse>()) return {std::make_shared<Rel>(rel)};
    std::vector<Part> inputs;
    Origins own;
    Subqueries subqueries;
    const RelPtr copy = WithChildren(rel, [&](const RelPtr& child) {
      if (inputs.size() < rel.inputs.size()) {
        inputs.push_back(Visit(*child, rel.As<Join>() ? Merged(own, outer) : outer));
        own = Merged(std::move(own), inputs.back().origins);
        return inputs.back().rel;
      }
      Part part = Visit(*child, Merged(own, outer));
      return subqueries.emplace(part.rel.get(), part).first->second.rel;
    });
    Part part{copy, OriginsOf(rel, inputs, own)};
    if (rel.As<kernel::Filter>() || rel.As<kernel::Project>()) part.demands = inputs[0].demands;
    const auto* filter = copy->As<kernel::Filter>();
    const auto* join = copy->As<Join>();
    const ExprPtr condition = filter ? filter->condition : join ? join->condition : nullptr;
    if (!condition) return part;
    for (const Demand& demand : DemandsOf(*condition, Merged(own, outer), subqueries)) {
      if (filter && !own.contains(demand.column) && outer.contains(demand.column)) {
        part.demands.push_back(demand);
      }
      for (size_t side = 0; side < inputs.size(); ++side) {
        if (!join || DropsUnmatched(join->kind, side)) AddLinks(demand, inputs[side].origins);
      }
    }
    return part;
  }

  std::vector<std::shared_ptr<NarrowedTable>> tables;
  std::vector<Link> links;

 private:
  using Subqueries = std::map<const Rel*, Part>;

  static bool DropsUnmatched(Join::Kind kind, size_t side) {
    using enum Join::Kind;
    return kind == kInner || kind == kSemi ||
           (side == 0 ? kind == kRight : kind == kLeft || kind == kAnti);
  }

  Part VisitScan(const kernel::Source& source, const Rel& rel) {
    const auto table = std::make_shared<NarrowedTable>(
        source.Snapshot(), source.schema(), dynamic_cast<const Leading*>(&source) != nullptr);
    tables.push_back(table);
    Part part{MakeRel(kernel::Scan{FixedSource(source.schema(), table, "rows")}, {}, rel.output)};
    for (size_t i = 0; i < rel.output.size(); ++i) {
      if (IsFilterable(rel.output[i].type)) part.origins[rel.output[i].id] = {{table.get(), i}};
    }
    return part;
  }

  static Origins OriginsOf(const Rel& rel, const std::vector<Part>& inputs, const Origins& own) {
    const bool passes_all = rel.As<kernel::Filter>() || rel.As<kernel::Sort>() ||
                            rel.As<kernel::Generate>() || rel.As<Join>();
    const auto* project = rel.As<kernel::Project>();
    const auto* group = rel.As<kernel::Group>();
    const auto passed = passes_all                     ? RefsOf(rel.output)
                        : project && !HasWindow(rel)   ? project->exprs
                        : group && group->sets.empty() ? group->keys
                                                       : std::vector<ExprPtr>();
    Origins origins;
    for (size_t i = 0; i < passed.size(); ++i) {
      const Origin* origin = Find(own, *passed[i]);
      if (origin && passed[i]->type == rel.output[i].type) origins[rel.output[i].id] = *origin;
    }
    const auto* values = rel.As<kernel::Values>();
    if (!IsUnionAll(rel) && !(values && values->rows.empty())) return origins;
    for (size_t i = 0; i < rel.output.size(); ++i) {
      Origin all;
      const bool known = std::ranges::all_of(inputs, [&](const Part& input) {
        const Origin* origin = Find(input.origins, *input.rel->output[i].Ref());
        if (origin) all = Concat(std::move(all), *origin);
        return origin && input.rel->output[i].type == rel.output[i].type;
      });
      if (known && IsFilterable(rel.output[i].type)) origins[rel.output[i].id] = std::move(all);
    }
    return origins;
  }

  /// What must be so where `condition` is true. Whoever asks treats NULL as false.
  std::vector<Demand> DemandsOf(const Expr& condition, const Origins& visible,
                                const Subqueries& subqueries) {
    std::vector<Demand> demands;
    const auto equal = [&](const Expr& column, const Expr& other, const Origins& origins) {
      const Origin* values = Find(origins, other);
      const auto* ref = column.As<kernel::ColumnRef>();
      if (!ref || !values || column.type != other.type) return std::vector<Demand>();
      return std::vector<Demand>{{ref->id, column.type, *values}};
    };
    const auto& args = condition.args;
    if (condition.Is(Op::kEqual)) {
      return Concat(equal(*args[0], *args[1], visible), equal(*args[1], *args[0], visible));
    }
    if (const auto* subquery = condition.As<Subquery>()) {
      const Part& part = subqueries.at(subquery->query.get());
      if (subquery->kind == Subquery::Kind::kScalar) return {};
      demands = part.demands;
      for (size_t i = 0; i < args.size(); ++i) {
        const ExprPtr given = part.rel->output[i].Ref();
        demands = Concat(std::move(demands), equal(*args[i], *given, part.origins));
        for (const Demand& demand : equal(*given, *args[i], visible))
          AddLinks(demand, part.origins);
      }
      return demands;
    }
    if (!condition.Is(Op::kAnd) && !condition.Is(Op::kOr)) return {};
    demands = DemandsOf(*args[0], visible, subqueries);
    for (const ExprPtr& arg : std::span(args).subspan(1)) {
      const std::vector<Demand> more = DemandsOf(*arg, visible, subqueries);
      demands = condition.Is(Op::kAnd) ? Concat(std::move(demands), more) : Either(demands, more);
    }
    return demands;
  }

  static std::vector<Demand> Either(const std::vector<Demand>& a, const std::vector<Demand>& b) {
    std::vector<Demand> both;
    for (const auto& [column, type, values] : a) {
      const auto other = std::ranges::find(b, column, &Demand::column);
      if (other != b.end()) both.push_back({column, type, Concat(values, other->values)});
    }
    return both;
  }

  void AddLinks(const Demand& demand, const Origins& origins) {
    const auto found = origins.find(demand.column);
    if (found == origins.end()) return;
    for (const ScannedColumn& target : found->second) {
      links.push_back({target, demand.type, demand.values});
    }
  }
};

int64_t Total(const Origin& origin, int64_t (NarrowedTable::*measure)() const) {
  int64_t total = 0;
  for (const ScannedColumn& source : origin) total += (source.table->*measure)();
  return total;
}

/// How many keys may be gathered for `link`; negative if that would not pay.
int64_t KeysWorthGathering(const Link& link) {
  const auto& [table, column] = link.target;
  const int64_t most = std::clamp(table->EstimateRows() / kRowsPerKeyMin, kFewKeys, kKeysMax);
  const bool pays =
      !table->Requires(column) && Total(link.values, &NarrowedTable::EstimateRows) <= most &&
      Total(link.values, &NarrowedTable::Bytes) <= std::max(table->Bytes(), kFewBytes);
  return pays ? most : -1;
}

/// Follows the links, from the smallest leading tables on. Each step leaves the plan's rows as they
/// were.
void Follow(std::vector<Link> links) {
  const auto rows = [](const Link& link) {
    const bool leads =
        std::ranges::all_of(link.values, &NarrowedTable::leads, &ScannedColumn::table);
    return leads ? Total(link.values, &NarrowedTable::EstimateRows) : INT64_MAX;
  };
  // Later steps may narrow the tables further, and the keys from before still hold all values.
  std::map<Origin, std::shared_ptr<const KeyFilter>> gathered;
  while (!links.empty()) {
    std::swap(*std::ranges::min_element(links, {}, rows), links.back());
    const Link link = std::move(links.back());
    links.pop_back();
    if (rows(link) == INT64_MAX) return;
    const int64_t most = KeysWorthGathering(link);
    if (most < 0) continue;
    if (!gathered.contains(link.values)) {
      const auto keys = std::make_shared<KeyFilter>(link.type);
      const bool all = std::ranges::all_of(link.values, [&](const ScannedColumn& source) {
        return source.table->AddValues(source.column, most, *keys);
      });
      if (!all) continue;
      keys->Seal();
      gathered[link.values] = keys;
    }
    link.target.table->Require(link.target.column, gathered[link.values]);
  }
}

}  // namespace

kernel::SourcePtr LeadingSource(Schema schema, kernel::TablePtr rows) {
  return std::make_shared<const Leading>(std::move(schema), std::move(rows));
}

NarrowedPlan Narrow(const RelPtr& rel) {
  Linker linker;
  NarrowedPlan plan{linker.Visit(*rel, {}).rel};
  Follow(std::move(linker.links));
  for (const auto& table : linker.tables) plan.bytes += table->Bytes();
  return plan;
}

}  // namespace headrace::incremental
