#include "state/spool.h"

#include "base/error.h"
#include "state/cells.h"

namespace headrace::state {
namespace {

constexpr size_t kBlockBytes = 1 << 20;

}  // namespace

class Spool::PartWriter final : public kernel::BatchSink {
 public:
  PartWriter(Spool& spool, size_t part) : spool_(spool), part_(part) {}

  void Push(kernel::Batch& batch) override {
    const RowEncoder cells(batch, 0, batch.columns());
    for (size_t row = 0, count = batch.rows(); row < count; ++row) {
      size_ = cells.Put(row, bytes_, size_);
      ++rows_;
      if (size_ >= kBlockBytes) Finish();
    }
  }

  void Finish() override {
    if (rows_ > 0)
      spool_.Add(part_, std::exchange(rows_, 0), bytes_.substr(0, std::exchange(size_, 0)));
  }

 private:
  Spool& spool_;
  size_t part_;
  std::string bytes_;
  size_t size_ = 0;
  uint64_t rows_ = 0;
};

class Spool::Reader final : public kernel::BatchReader {
 public:
  Reader(const Spool& spool, const Block& block, const std::vector<size_t>& columns)
      : left_(spool.store_.Read(block.cells, 0, block.cells.size, scratch_)),
        rows_left_(block.rows),
        columns_(columns),
        width_(spool.types_.size()),
        whole_(spool.types_),
        out_(TypesOf(spool, columns)) {}

  kernel::Batch* Next() override {
    if (rows_left_ == 0) return nullptr;
    for (; rows_left_ > 0 && !whole_.full(); --rows_left_) {
      whole_.AddRow();
      whole_.Take(left_, 0, width_);
    }
    const kernel::Batch& whole = whole_.Finish();
    out_.Reset();
    for (size_t i = 0; i < columns_.size(); ++i) out_.Share(i, whole, columns_[i]);
    out_.SetRows(whole.rows());
    return &out_;
  }

 private:
  static std::vector<DataType> TypesOf(const Spool& spool, const std::vector<size_t>& columns) {
    std::vector<DataType> types;
    for (const size_t column : columns) types.push_back(spool.types_[column]);
    return types;
  }

  std::string scratch_;
  std::string_view left_;
  uint64_t rows_left_;
  std::vector<size_t> columns_;
  size_t width_;
  RowBuilder whole_;
  kernel::Batch out_;
};

std::unique_ptr<kernel::BatchSink> Spool::Writer(size_t part) {
  return std::make_unique<PartWriter>(*this, part);
}

void Spool::Add(size_t part, uint64_t rows, std::string cells) {
  Block block{rows, store_.Keep(std::move(cells))};
  const std::lock_guard lock(mutex_);
  blocks_.emplace(part, std::move(block));
}

std::vector<kernel::Split> Spool::Splits(const kernel::ScanRequest& request) const {
  std::vector<kernel::Split> splits;
  for (const auto& [part, block] : blocks_) {
    splits.push_back(
        {static_cast<int64_t>(block.cells.size), [this, &block, columns = request.columns] {
           return std::make_unique<Reader>(*this, block, columns);
         }});
  }
  return splits;
}

int64_t Spool::EstimateRows() const {
  uint64_t rows = 0;
  for (const auto& [part, block] : blocks_) rows += block.rows;
  return static_cast<int64_t>(rows);
}

void Spool::Save(storage::FileSystem& files, const std::string& path) const {
  const auto file = files.Create(path);
  std::string scratch;
  for (const auto& [part, block] : blocks_) {
    std::string head;
    AppendFixed(block.rows, head);
    AppendFixed<uint64_t>(block.cells.size, head);
    file->Append(head.append(store_.Read(block.cells, 0, block.cells.size, scratch)));
  }
  file->Finish();
}

void Spool::Load(storage::FileSystem& files, const std::string& path) {
  const auto file = files.Open(path);
  int64_t at = 0;
  const auto read = [&](uint64_t size) {
    if (size > static_cast<uint64_t>(file->Size() - at))
      throw Error("CHECKPOINT_UNREADABLE", "{} ends too soon", path);
    std::string bytes(size, '\0');
    file->ReadAt(std::exchange(at, at + std::ssize(bytes)), bytes);
    return bytes;
  };
  while (at < file->Size()) {
    const auto rows = LoadFixed<uint64_t>(read(sizeof(uint64_t)).data());
    Add(0, rows, read(LoadFixed<uint64_t>(read(sizeof(uint64_t)).data())));
  }
}

}  // namespace headrace::state
