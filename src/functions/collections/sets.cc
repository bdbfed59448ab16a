#include <algorithm>

#include "functions/binding/function.h"
#include "functions/collections/elements.h"
#include "functions/implicit_casts.h"

namespace headrace::functions {
namespace {

class CellSet {
 public:
  explicit CellSet(List list) : cells_(CellsOf(list)) {
    std::sort(cells_.begin(), cells_.end(), Before);
  }
  bool Has(Cell cell) const {
    return std::binary_search(cells_.begin(), cells_.end(), cell, Before);
  }

 private:
  static bool Before(Cell a, Cell b) { return CompareCells(a, b) < 0; }
  std::vector<Cell> cells_;
};

DataType UnifyArrays(Call& call) {
  const DataType both[] = {call.type(0), call.type(1)};
  if (!TightestType(both[0], both[1], call.settings)) {
    throw call.Mismatch("BINARY_ARRAY_DIFF_TYPES",
                        fmt::format("{} does not go with {}", both[0].ToSql(), both[1].ToSql()));
  }
  call.CheckOrderable(both[0]);
  return call.Unify(call.args);
}

ExprPtr Distinct(Call& call) {
  call.CheckOrderable(call.type(0));
  return call.Map(call.type(0),
                  [](Row& row, List list) { WriteArray(DistinctCells(CellsOf(list)), row.out); });
}

ExprPtr Union(Call& call) {
  UnifyArrays(call);
  return call.Apply("array_distinct", {call.Apply("concat", {call.args[0], call.args[1]})});
}

template <bool shared>
ExprPtr Keep(Call& call) {
  const bool nulls = call.type(0).contains_null() && (!shared || call.type(1).contains_null());
  return call.Map(
      DataType::Array(UnifyArrays(call).element(), nulls), [](Row& row, List a, List b) {
        std::vector<Cell> cells = DistinctCells(CellsOf(a));
        std::erase_if(cells, [other = CellSet(b)](Cell cell) { return other.Has(cell) != shared; });
        WriteArray(cells, row.out);
      });
}

ExprPtr Overlap(Call& call) {
  UnifyArrays(call);
  return call.Map([](List a, List b) -> std::optional<bool> {
    if (a.size() == 0 || b.size() == 0) return false;
    const CellSet set(a);
    bool has_null = false;
    for (const Cell cell : a) has_null |= cell.null();
    for (const Cell cell : b) {
      if (!cell.null() && set.Has(cell)) return true;
      has_null |= cell.null();
    }
    return has_null ? std::nullopt : std::optional(false);
  });
}

constexpr Function kFunctions[] = {
    {"array_distinct(array ARRAY)", "The first of each value.", Distinct},
    {"array_union(a ARRAY, b ARRAY)", "The values in either, once each.", Union},
    {"array_intersect(a ARRAY, b ARRAY)", "The values in both, once each.", Keep<true>},
    {"array_except(a ARRAY, b ARRAY)", "The values only in `a`, once each.", Keep<false>},
    {"arrays_overlap(a ARRAY, b ARRAY) -> BOOLEAN", "Whether they share a value.", Overlap},
};

}  // namespace

extern constexpr FunctionGroup kSets = {"Arrays, maps and structs", kFunctions};

}  // namespace headrace::functions
