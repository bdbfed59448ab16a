#include <algorithm>

#include "functions/binding/aggregate_nodes.h"
#include "functions/binding/function.h"
#include "functions/coercion.h"
#include "functions/collections/elements.h"

namespace headrace::functions {
namespace {

using enum TypeId;

ExprPtr Collect(Call& call) {
  const bool set = call.name == "collect_set";
  if (set && !IsOrderable(call.type(0)))
    throw call.Mismatch("UNSUPPORTED_INPUT_TYPE", "a set cannot hold maps");
  call.IgnoresNulls();
  const bool nulls = call.respects_nulls();
  if (nulls) call.text += " RESPECT NULLS";
  call.DependOn(nulls ? "nulls" : "");
  const bool sorts = set || call.distinct();
  const ExprPtr all = kernel::MakeExpr(kernel::Aggregate{"list", sorts},
                                       DataType::Array(call.type(0)), true, call.args);
  const ExprPtr array =
      call.Map(DataType::Array(call.type(0), nulls), {all},
               [sorts, nulls](Row& row, std::optional<List> list) {
                 std::vector<Cell> cells = list ? CellsOf(*list) : std::vector<Cell>();
                 if (!nulls) std::erase_if(cells, [](Cell cell) { return cell.null(); });
                 if (sorts) MergeSort(cells, [](Cell a, Cell b) { return CompareCells(a, b) < 0; });
                 WriteArray(cells, row.out);
               });
  return WithNullable(array, false);
}

/// The structs whose field `needed` is not NULL, sorted by the fields from 1 on.
std::vector<Cell> SortedRows(List list, size_t needed, std::span<const kernel::SortOrder> orders) {
  std::vector<Cell> rows = CellsOf(list);
  std::erase_if(rows, [&](Cell row) { return row.field(needed).null(); });
  MergeSort(rows, [&](Cell a, Cell b) {
    for (size_t i = 0; i < orders.size(); ++i) {
      const Cell x = a.field(i + 1);
      const Cell y = b.field(i + 1);
      if (x.null() != y.null()) return x.null() == orders[i].nulls_first;
      if (const int order = CompareCells(x, y)) return (order < 0) != orders[i].descending;
    }
    return false;
  });
  return rows;
}

ExprPtr Concatenate(Call& call) {
  const Value separator = call.Constant(1);
  Exprs fields = {call.args[0]};
  std::vector<kernel::SortOrder> orders;
  std::vector<std::string> keys;
  for (const SortKey& key : call.WithinGroup()) {
    if (call.distinct() && !kernel::SameExpr(*key.key.expr, *call.given[0].expr)) {
      throw Error("INVALID_WITHIN_GROUP_EXPRESSION.MISMATCH_WITH_DISTINCT_INPUT",
                  "with DISTINCT, the key must be the value itself");
    }
    fields.push_back(key.key.expr);
    orders.push_back(key.order);
    keys.push_back(fmt::format("{} {} NULLS {}", key.key.text,
                               key.order.descending ? "DESC" : "ASC",
                               key.order.nulls_first ? "FIRST" : "LAST"));
  }
  if (!keys.empty())
    call.text = call.Print("listagg") + " WITHIN GROUP (ORDER BY " + JoinText(keys, ", ") + ")";
  if (keys.empty() && call.distinct()) {
    fields.push_back(call.args[0]);
    orders.emplace_back();
  }
  call.DependOn(call.text);
  return call.Map(
      call.type(0), {AllOf(call, MakeStruct({}, fields))},
      [orders, separator = separator.is_null() ? "" : separator.text()](Row& row, List list) {
        const std::vector<Cell> rows = SortedRows(list, 0, orders);
        std::string& out = row.Buffer();
        for (const Cell each : rows) out.append(separator).append(each.field(0).text());
        rows.empty() ? row.out.SetNull() : row.out.Set(Text(out).substr(separator.size()));
      });
}

ExprPtr Top(Call& call) {
  call.CheckOrderable(call.type(1));
  const Value count = call.Constant(2);
  if (count.is_null() || count.integer() < 1 || count.integer() > 100'000) {
    throw call.Mismatch("VALUE_OUT_OF_RANGE", "the count must be from 1 to 100000");
  }
  const kernel::SortOrder order{call.name == "max_by"};
  return call.Map(DataType::Array(call.type(0)),
                  {AllOf(call, MakeStruct({}, {call.args[0], call.args[1]}))},
                  [order, count = count.integer()](Row& row, List list) {
                    const std::vector<Cell> rows = SortedRows(list, 1, {&order, 1});
                    if (rows.empty()) return row.out.SetNull();
                    ListWriter out(row.out);
                    for (int64_t i = 0; i < std::min(count, std::ssize(rows)); ++i)
                      out.Add().Set(rows[i].field(0));
                  });
}

constexpr Function kFunctions[] = {
    {"collect_list array_agg:collect_list(value ANY)", "An array of the values that are not NULL.",
     Collect},
    {"collect_set(value ANY)", "The same, once each.", Collect},
    {"listagg string_agg(value STRING|BINARY, separator STRING|BINARY = NULL)",
     "The values that are not NULL as one string, in the order of any WITHIN GROUP.", Concatenate},
    {"max_by min_by(value ANY, order ANY, count INT)", "The values in that many rows, as an array.",
     Top},
};

}  // namespace

extern constexpr FunctionGroup kCollecting = {"Aggregates", kFunctions, FunctionKind::kAggregate};

}  // namespace headrace::functions
