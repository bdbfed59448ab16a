#include "functions/collections/elements.h"

#include <algorithm>
#include <numeric>

#include "functions/casts/cell.h"
#include "functions/coercion.h"
#include "functions/implicit_casts.h"

namespace headrace::functions {

void UnifyWithElements(Call& call, size_t value, bool widens) {
  Schema fields = call.type(0).fields();
  const DataType both[] = {fields[0].type, call.type(value)};
  const auto common = widens ? CommonTypeWithoutStrings(both, call.settings)
                             : TightestType(both[0], both[1], call.settings);
  if (!common) {
    throw call.Mismatch(
        call.type(0).Is(TypeId::kMap) ? "MAP_FUNCTION_DIFF_TYPES" : "ARRAY_FUNCTION_DIFF_TYPES",
        fmt::format("{} does not go with {}", both[1].ToSql(), call.type(0).ToSql()));
  }
  fields[0].type = *common;
  call.args[0] = call.Cast(call.args[0], call.type(0).WithFields(std::move(fields)));
  call.args[value] = call.Cast(call.args[value], *common);
}

std::vector<size_t> SortedPositions(std::span<const Cell> cells) {
  std::vector<size_t> positions(cells.size());
  std::iota(positions.begin(), positions.end(), 0);
  std::sort(positions.begin(), positions.end(), [&](size_t a, size_t b) {
    const int order = CompareCells(cells[a], cells[b]);
    return order != 0 ? order < 0 : a < b;
  });
  return positions;
}

void MergeSort(std::span<Cell> cells, const std::function<bool(Cell, Cell)>& before) {
  if (cells.size() < 2) return;
  const std::span right = cells.subspan(cells.size() / 2);
  std::vector<Cell> left(cells.begin(), right.begin());
  MergeSort(left, before);
  MergeSort(right, before);
  for (size_t l = 0, r = 0; l < left.size();) {
    Cell& next = cells[l + r];
    next = r < right.size() && before(right[r], left[l]) ? right[r++] : left[l++];
  }
}

std::vector<Cell> CellsOf(List list) {
  std::vector<Cell> cells;
  cells.reserve(list.size());
  for (const Cell cell : list) cells.push_back(cell);
  return cells;
}

std::vector<Cell> DistinctCells(std::span<const Cell> cells) {
  const std::vector<size_t> sorted = SortedPositions(cells);
  std::vector<Cell> distinct(cells.begin(), cells.end());
  for (size_t i = 1; i < sorted.size(); ++i) {
    if (CompareCells(cells[sorted[i - 1]], cells[sorted[i]]) == 0) distinct[sorted[i]] = {};
  }
  std::erase_if(distinct, [](Cell cell) { return !cell.column; });
  return distinct;
}

void WriteArray(std::span<const Cell> cells, Slot out) {
  ListWriter writer(out);
  for (const Cell cell : cells) writer.Add().Set(cell);
}

void WriteMap(std::span<const Cell> keys, std::span<const Cell> values, const Row& row) {
  const std::vector<size_t> sorted = SortedPositions(keys);
  // For the first of each key, the value that it gets.
  std::vector<Cell> kept(keys.size());
  for (size_t i = 0, first = 0; i < keys.size(); ++i) {
    const Cell key = keys[sorted[i]];
    if (key.null()) throw Error("NULL_MAP_KEY", "a map's key cannot be NULL");
    if (i == 0 || CompareCells(keys[first], key) != 0) {
      first = sorted[i];
    } else if (!row.settings.last_key_wins) {
      std::string text;
      AppendCellText(key, {}, text);
      throw Error("DUPLICATED_MAP_KEY", "the key {} occurs twice in a map", Excerpt(text))
          .Hint("set spark.sql.mapKeyDedupPolicy to LAST_WIN to keep the last value");
    }
    kept[first] = values[sorted[i]];
  }
  ListWriter writer(row.out);
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!kept[i].column) continue;
    // Adding 0 turns -0.0 into 0.0.
    keys[i].type().IsFloating() ? writer.Add().Set(keys[i].real() + 0.0)
                                : writer.Add().Set(keys[i]);
    writer.value(writer.size() - 1).Set(kept[i]);
  }
}

void CheckKeyType(const Call& call, const DataType& key) {
  if (IsOrderable(key) || key.Is(TypeId::kCalendarInterval)) return;
  throw call.Mismatch("INVALID_MAP_KEY_TYPE", "a map's key cannot be of type " + key.ToSql());
}

}  // namespace headrace::functions
