#include "functions/binding/function.h"
#include "functions/cast.h"
#include "functions/collections/elements.h"

namespace headrace::functions {
namespace {

using enum TypeId;
using Found = std::optional<Cell>;

Found FromZero(Row& row, List array, int64_t index) {
  if (index >= 0 && index < std::ssize(array)) return array[index];
  return row.Fail("INVALID_ARRAY_INDEX",
                  "index {} is outside an array of {} elements; get() gives NULL instead", index,
                  array.size());
}

Found FromOne(Row& row, List array, int64_t index) {
  if (index == 0) throw Error("INVALID_INDEX_OF_ZERO", "the first element has index 1, not 0");
  if (std::abs(index) <= std::ssize(array))
    return array[index > 0 ? index - 1 : array.size() + index];
  return row.Fail("INVALID_ARRAY_INDEX_IN_ELEMENT_AT",
                  "index {} is outside an array of {} elements; try_element_at gives NULL instead",
                  index, array.size());
}

ExprPtr Item(Call& call) { return call.Map(call.type(0).element(), FromZero); }

Found ValueOf(List map, Cell key) {
  const auto at = FindCell(map, key);
  return at ? Found(map.value(*at)) : Found();
}

ExprPtr MapItem(Call& call) {
  const DataType key = call.type(0).key();
  if (!CanCast(call.type(1), key, CastMode::kStoreAssignment, call.settings) &&
      !call.type(1).Is(kString)) {
    throw call.WrongType(1, key.ToSql());
  }
  call.args[1] = call.Cast(call.args[1], AsNullable(key));
  return call.Map(call.type(0).value(), ValueOf);
}

ExprPtr ElementAt(Call& call) {
  if (call.type(0).Is(kMap)) {
    UnifyWithElements(call, 1);
    return call.Map(call.type(0).value(), ValueOf);
  }
  if (call.type(1).id() > kInt || call.type(1).Is(kBoolean)) throw call.WrongType(1, "INT");
  return call.Map(call.type(0).element(), FromOne);
}

int64_t Count(List list) { return std::ssize(list); }

ExprPtr Size(Call& call) {
  if (!call.settings.legacy_size_of_null) call.DependOn("null_for_null");
  if (call.settings.ansi || !call.settings.legacy_size_of_null) return call.Map(Count);
  return WithNullable(call.Map([](std::optional<List> list) { return list ? Count(*list) : -1; }),
                      false);
}

void PrepareSearch(Call& call) {
  if (call.given[0].expr->type.Is(kVoid) || call.type(1).Is(kVoid)) {
    throw call.Mismatch("NULL_TYPE", "an untyped NULL cannot be searched, or searched for");
  }
  UnifyWithElements(call, 1, call.result.Is(kBoolean));
  call.CheckOrderable(call.type(1));
}

ExprPtr Contains(Call& call) {
  PrepareSearch(call);
  const ExprPtr found = call.Map([](List list, Cell wanted) -> std::optional<bool> {
    bool has_null = false;
    for (const Cell cell : list) {
      if (CompareCells(cell, wanted) == 0) return true;
      has_null |= cell.null();
    }
    return has_null ? std::nullopt : std::optional(false);
  });
  return WithNullable(found, AnyNullable(call.args) || call.type(0).contains_null());
}

ExprPtr Position(Call& call) {
  PrepareSearch(call);
  return call.Map([](List list, Cell wanted) { return FindCell(list, wanted).value_or(-1) + 1; });
}

template <int sign>
ExprPtr Extreme(Call& call) {
  call.CheckOrderable(call.type(0));
  return call.Map(call.type(0).element(), [](List list) {
    Found best;
    for (const Cell cell : list) {
      if (!cell.null() && (!best || sign * CompareCells(cell, *best) > 0)) best = cell;
    }
    return best;
  });
}

constexpr Function kFunctions[] = {
    {"[](array ARRAY, index INTEGRAL)", "", Item},
    {"[](map MAP, key ANY)", "", MapItem},
    {"get(array ARRAY, index INT)", "The element at an index from 0, or NULL.", Lenient<Item>},
    {"element_at(collection ARRAY|MAP, key ANY)",
     "A map's value, or the element at an index from 1; a negative one counts from the end.",
     ElementAt},
    {"try_element_at(collection ARRAY|MAP, key ANY)", "As `element_at`, but NULL past the end.",
     Lenient<ElementAt>},
    {"size cardinality(collection ARRAY|MAP) -> INT",
     "The number of elements; outside ANSI mode, -1 for NULL.", Size},
    {"array_size(array ARRAY) -> INT", "The number of elements.", Rows<Count>},
    {"array_contains(array ARRAY, value ANY) -> BOOLEAN", "Whether an element equals the value.",
     Contains},
    {"map_contains_key(map MAP, key ANY) -> BOOLEAN", "Whether the map has the key.", Contains},
    {"array_position(array ARRAY, value ANY) -> BIGINT",
     "Where the value first occurs, from 1; 0 if nowhere.", Position},
    {"array_max(array ARRAY)", "The greatest element that is not NULL.", Extreme<1>},
    {"array_min(array ARRAY)", "The least element that is not NULL.", Extreme<-1>},
};

}  // namespace

extern constexpr FunctionGroup kLookups = {"Arrays, maps and structs", kFunctions};

}  // namespace headrace::functions
