#include <bit>
#include <cmath>

#include "base/error.h"
#include "dataflow/operators/stateful/accumulator.h"
#include "formats/cell_numbers.h"
#include "kernel/row_key.h"
#include "state/cells.h"

// Accumulators that keep values of any type, in a segment.
namespace headrace::dataflow {
namespace {

using kernel::ColumnView;
using kernel::ColumnWriter;
using state::LoadFixed;
using state::StoreFixed;

constexpr size_t kHeadBytes = 2 * sizeof(uint32_t);

class Segmented : public Accumulator {
 public:
  bool HasSegment() const final { return true; }

 protected:
  std::string_view Get(std::string_view group) const {
    const size_t at = Locate(group);
    return group.substr(at + kHeadBytes, LoadFixed<uint32_t>(&group[at + sizeof(uint32_t)]));
  }

  void Set(std::string& group, std::string_view bytes) const { Put(group, 0, bytes); }
  void Append(std::string& group, std::string_view bytes) const {
    Put(group, Get(group).size(), bytes);
  }
  void Shorten(std::string& group, size_t size) const { Put(group, size, ""); }

 private:
  size_t Locate(std::string_view group) const {
    size_t at = place.segments_offset;
    for (size_t i = 0; i < place.segment; ++i) at += kHeadBytes + LoadFixed<uint32_t>(&group[at]);
    return at;
  }

  /// Room grows by half, so that the segments after this one are seldom moved.
  void Put(std::string& group, size_t kept, std::string_view bytes) const {
    const size_t at = Locate(group), size = kept + bytes.size();
    if (const size_t capacity = LoadFixed<uint32_t>(&group[at]); size > capacity) {
      const size_t wider = std::max(size, capacity + capacity / 2);
      if (group.size() + wider - capacity > INT32_MAX)
        throw Error("STATE_TOO_LARGE", "the values collected for one group exceed 2 GB");
      group.insert(at + kHeadBytes + capacity, wider - capacity, '\0');
      StoreFixed<uint32_t>(wider, &group[at]);
    }
    StoreFixed<uint32_t>(size, &group[at + sizeof(uint32_t)]);
    bytes.copy(&group[at + kHeadBytes + kept], bytes.size());
  }
};

void WriteCell(std::string_view cell, ColumnWriter& out, size_t row) {
  cell.empty() ? out.SetNull(row) : state::TakeCell(cell, out, row);
}

/// The first or the last value.
class End final : public Segmented {
 public:
  End(bool last, bool skips_nulls) : last_(last), skips_nulls_(skips_nulls) {}

  void Add(std::span<const ColumnView> args, std::span<const Row> rows) const override {
    std::string cell;
    for (const auto [row, group] : rows) {
      if ((skips_nulls_ && args[0].IsNull(row)) || !Takes(*group)) continue;
      cell.clear();
      AppendKey(args[0], row, cell);
      Set(*group, cell);
    }
  }
  void Merge(std::string& group, std::string_view later) const override {
    if (!Get(later).empty() && Takes(group)) Set(group, Get(later));
  }
  void Write(std::string_view group, ColumnWriter& out, size_t row) const override {
    WriteCell(Get(group), out, row);
  }

 private:
  bool Takes(std::string_view group) const { return last_ || Get(group).empty(); }

  bool last_;
  bool skips_nulls_;
};

/// Appends bytes that are ordered as the values are.
void AppendSortable(const ColumnView& column, size_t row, std::string& bytes) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  const auto append = [&](uint64_t word) { state::AppendFixed(__builtin_bswap64(word), bytes); };
  if (column.type().Is(TypeId::kString) || column.type().Is(TypeId::kBinary)) {
    bytes += column.Get<std::string_view>(row);
  } else if (column.type().IsFloating()) {
    const double real = formats::RealAt(column, row) + 0.0;
    const auto bits = std::bit_cast<uint64_t>(real);
    append(std::isnan(real) ? UINT64_MAX : bits & kSign ? ~bits : bits | kSign);
  } else {
    const Int128 whole = WholeOf(column, row);
    append(static_cast<uint64_t>(whole >> 64) ^ kSign);
    append(static_cast<uint64_t>(whole));
  }
}

/// The value in the row that is least or greatest by another; of equal rows, the last.
class Best final : public Segmented {
 public:
  Best(bool greatest, size_t order_argument) : greatest_(greatest), order_(order_argument) {}

  bool DependsOnOrder() const override { return order_ != 0; }

  void Add(std::span<const ColumnView> args, std::span<const Row> rows) const override {
    std::string order, both;
    for (const auto [row, group] : rows) {
      if (args[order_].IsNull(row)) continue;
      order.clear();
      AppendSortable(args[order_], row, order);
      if (!Beats(order, Get(*group))) continue;
      both.clear();
      state::AppendSized(order, both);
      AppendKey(args[0], row, both);
      Set(*group, both);
    }
  }
  void Merge(std::string& group, std::string_view later) const override {
    std::string_view rival = Get(later);
    if (!rival.empty() && Beats(state::TakeSized(rival), Get(group))) Set(group, Get(later));
  }
  void Write(std::string_view group, ColumnWriter& out, size_t row) const override {
    std::string_view best = Get(group);
    if (!best.empty()) state::TakeSized(best);
    WriteCell(best, out, row);
  }

 private:
  bool Beats(std::string_view order, std::string_view best) const {
    return best.empty() ||
           (greatest_ ? order >= state::TakeSized(best) : order <= state::TakeSized(best));
  }

  bool greatest_;
  size_t order_;
};

/// All values as an array, or their number. Duplicates are taken out whenever the list has doubled;
/// its fixed part is its size after the last time.
class List final : public Segmented {
 public:
  List(bool distinct, bool counts) : distinct_(distinct), counts_(counts) {}

  size_t FixedBytes() const override { return sizeof(uint32_t); }

  void Add(std::span<const ColumnView> args, std::span<const Row> rows) const override {
    std::string item;
    for (const auto [row, group] : rows) {
      if (counts_ && args[0].IsNull(row)) continue;
      item.assign(sizeof(uint32_t), '\0');
      AppendKey(args[0], row, item);
      StoreFixed<uint32_t>(item.size() - sizeof(uint32_t), item.data());
      Extend(*group, item);
    }
  }
  void Merge(std::string& group, std::string_view later) const override {
    Extend(group, Get(later));
  }
  void Write(std::string_view group, ColumnWriter& out, size_t row) const override {
    const std::string_view items = Get(group);
    const std::vector<uint32_t> starts = Starts(items);
    if (counts_) return out.Set<int64_t>(row, std::ssize(starts));
    if (starts.empty()) return out.SetNull(row);
    size_t element = out.AddElements(starts.size());
    out.Set(row, kernel::ListEntry{element, starts.size()});
    for (const uint32_t start : starts) WriteCell(CellAt(items, start), out.child(0), element++);
  }

 private:
  static std::string_view CellAt(std::string_view items, size_t start) {
    items.remove_prefix(start);
    return state::TakeSized(items);
  }

  /// Where the items that count start. A group may have millions, so each takes only a few bytes.
  std::vector<uint32_t> Starts(std::string_view items) const {
    std::vector<uint32_t> starts;
    for (size_t at = 0; at < items.size(); at += sizeof(uint32_t) + CellAt(items, at).size())
      starts.push_back(at);
    if (!distinct_) return starts;
    constexpr uint32_t kFree = UINT32_MAX;
    std::vector<uint32_t> seen(std::bit_ceil(2 * starts.size()), kFree);
    std::erase_if(starts, [&](uint32_t start) {
      const std::string_view cell = CellAt(items, start);
      for (size_t slot = std::hash<std::string_view>()(cell);; ++slot) {
        uint32_t& held = seen[slot & (seen.size() - 1)];
        if (held == kFree) return held = start, false;
        if (CellAt(items, held) == cell) return true;
      }
    });
    return starts;
  }

  void Extend(std::string& group, std::string_view items) const {
    Append(group, items);
    const size_t settled = LoadFixed<uint32_t>(&group[place.offset]);
    const std::string_view all = Get(group);
    if (!distinct_ || all.size() < 2 * settled + 256) return;
    char* const front = &group[all.data() - group.data()];
    size_t size = 0;
    for (const uint32_t start : Starts(all)) {
      const size_t bytes = sizeof(uint32_t) + CellAt(all, start).size();
      std::memmove(front + size, front + start, bytes);
      size += bytes;
    }
    Shorten(group, size);
    StoreFixed<uint32_t>(size, &group[place.offset]);
  }

  bool distinct_;
  bool counts_;
};

}  // namespace

std::unique_ptr<Accumulator> ValueAccumulator(const kernel::Expr& expr) {
  const auto& aggregate = *expr.As<kernel::Aggregate>();
  const std::string& name = aggregate.name;
  if (name == "list" || name == "count")
    return std::make_unique<List>(aggregate.distinct, name == "count");
  if (aggregate.distinct) return nullptr;
  if (name == "first" || name == "any_value" || name == "last" || name == "last_not_null")
    return std::make_unique<End>(name.starts_with("last"), name != "first" && name != "last");
  if (name == "min" || name == "max") return std::make_unique<Best>(name == "max", 0);
  if (name.starts_with("arg_")) return std::make_unique<Best>(name == "arg_max_null", 1);
  return nullptr;
}

}  // namespace headrace::dataflow
