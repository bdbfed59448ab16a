#include "state/exchange.h"

#include <numeric>

#include "state/key_hash.h"

namespace headrace::state {
namespace {

/// The rows of a block are sorted while they are still in the processor's cache.
constexpr size_t kBlockBytes = 512 << 10;

}  // namespace

class Exchange::PartWriter final : public kernel::BatchSink {
 public:
  PartWriter(Exchange& exchange, size_t part) : exchange_(exchange), part_(part) {}

  void Push(kernel::Batch& batch) override {
    const size_t others = batch.columns() - exchange_.key_columns_, count = batch.rows();
    const RowEncoder keys(batch, others, exchange_.key_columns_), cells(batch, 0, others);
    for (size_t row = 0; row < count; ++row) {
      const size_t key_start = size_ + sizeof(uint32_t);
      if (key_start > bytes_.size()) bytes_.resize(2 * key_start);
      const size_t key_end = keys.Put(row, bytes_, key_start);
      StoreFixed<uint32_t>(key_end - key_start, &bytes_[size_]);
      size_ = cells.Put(row, bytes_, key_end);
      rows_.push_back({size_, key_end});
      if (size_ >= kBlockBytes) Finish();
    }
  }

  void Finish() override {
    if (rows_.empty()) return;
    Block block{};
    for (size_t start = 0; Row& row : rows_) {
      const size_t key_start = start + sizeof(uint32_t);
      row.group = KeyGroupOf(KeyHash({&bytes_[key_start], row.key_end - key_start}));
      block.starts[row.group + 1] += row.end - std::exchange(start, row.end);
    }
    std::partial_sum(block.starts.begin(), block.starts.end(), block.starts.begin());
    std::array next = block.starts;
    std::string sorted(size_, '\0');
    for (size_t start = 0; const Row& row : rows_) {
      std::memcpy(&sorted[next[row.group]], &bytes_[start], row.end - start);
      next[row.group] += row.end - std::exchange(start, row.end);
    }
    exchange_.rows_ += std::ssize(rows_);
    rows_.clear();
    size_ = 0;
    block.rows = exchange_.store_.Keep(std::move(sorted));
    const std::lock_guard lock(exchange_.mutex_);
    exchange_.blocks_.emplace(part_, std::move(block));
  }

 private:
  struct Row {
    size_t end;
    size_t key_end;
    size_t group = 0;
  };

  Exchange& exchange_;
  size_t part_;
  std::string bytes_;
  size_t size_ = 0;
  std::vector<Row> rows_;
};

std::unique_ptr<kernel::BatchSink> Exchange::Writer(size_t part) {
  return std::make_unique<PartWriter>(*this, part);
}

int64_t Exchange::BytesOf(size_t group) const {
  size_t bytes = 0;
  for (const auto& [part, block] : blocks_) bytes += block.starts[group + 1] - block.starts[group];
  return static_cast<int64_t>(bytes);
}

void Exchange::Read(size_t group, RowBuilder& rows, KeyList& keys, const Take& take) const {
  std::string scratch;
  keys.Clear();
  for (const auto& [part, block] : blocks_) {
    const size_t start = block.starts[group], size = block.starts[group + 1] - start;
    for (std::string_view left = store_.Read(block.rows, start, size, scratch); !left.empty();) {
      keys.Add(TakeSized(left));
      rows.AddRow();
      rows.Take(left, 0, rows.columns());
      if (!rows.full()) continue;
      take(rows.Finish(), keys);
      keys.Clear();
    }
  }
  if (!rows.empty()) take(rows.Finish(), keys);
}

}  // namespace headrace::state
