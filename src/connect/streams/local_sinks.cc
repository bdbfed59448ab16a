#include <cstdio>

#include "base/key_table.h"
#include "connect/streams/sinks.h"
#include "kernel/query.h"

// The memory, console and file sinks.
namespace headrace::connect {
namespace {

constexpr int64_t kShownRows = 20;
constexpr int64_t kShownCharacters = 20;

/// The rows of several tables.
class Epochs final : public kernel::Table {
 public:
  explicit Epochs(std::vector<kernel::TablePtr> tables) : tables_(std::move(tables)) {}

  std::vector<kernel::Split> Splits(const kernel::ScanRequest& request) const override {
    std::vector<kernel::Split> splits;
    for (const kernel::TablePtr& table : tables_)
      std::ranges::move(table->Splits(request), std::back_inserter(splits));
    return splits;
  }

  int64_t EstimateRows() const override {
    int64_t rows = 0;
    for (const kernel::TablePtr& table : tables_) rows += table->EstimateRows();
    return rows;
  }

 private:
  std::vector<kernel::TablePtr> tables_;
};

class Memory final : public kernel::Source {
 public:
  Memory(const Schema& schema, bool replaces)
      : schema_(AsNullable(DataType::Struct(schema)).fields()), replaces_(replaces) {}

  const Schema& schema() const override { return schema_; }
  std::string Describe() const override { return "a memory sink"; }

  kernel::TablePtr Snapshot() const override {
    const std::lock_guard lock(mutex_);
    return std::make_shared<Epochs>(epochs_);
  }

  void Take(const kernel::SourcePtr& rows, int64_t, const std::stop_token& stop) {
    if (!SameShape(DataType::Struct(rows->schema()), DataType::Struct(schema_))) {
      throw Unsupported("a change of columns in a stream into memory");
    }
    kernel::ScanRequest all;
    while (all.columns.size() < schema_.size()) all.columns.push_back(all.columns.size());
    std::vector<kernel::Batch> batches;
    const auto keep =
        kernel::CallbackSinks([&](kernel::Batch& batch) { batches.push_back(batch.Clone()); })(0);
    const kernel::TablePtr table = rows->Snapshot();
    for (const kernel::Split& split : table->Splits(all)) Drain(split, *keep, stop);
    const std::lock_guard lock(mutex_);
    if (replaces_) epochs_.clear();
    if (!batches.empty()) epochs_.push_back(kernel::MemoryTable(std::move(batches)));
  }

 private:
  Schema schema_;
  bool replaces_;
  mutable std::mutex mutex_;
  std::vector<kernel::TablePtr> epochs_;
};

}  // namespace

MemorySink::MemorySink(const Schema& schema, bool replaces) {
  const auto memory = std::make_shared<Memory>(schema, replaces);
  sink.take = std::bind_front(&Memory::Take, memory);
  rows = memory;
}

pipeline::SinkDefinition ConsoleSink(SessionPtr fork, const Options& options) {
  static constexpr KeyRule kOptions[] = {Honoured("numRows"), Honoured("truncate")};
  KeyTable("console option", {kOptions}, UnknownKey::kWarn).Check(options);
  return {.take = [fork = std::move(fork), count = options.Int("numRows", kShownRows),
                   truncate = options.Bool("truncate", true) ? kShownCharacters : 0](
                      const kernel::SourcePtr& rows, int64_t epoch, const std::stop_token&) {
    Request request(*fork);
    const std::string table = ShowText(request, fork->Offer("epoch", rows), count, truncate, false);
    fmt::print(stderr, "{0:-<43}\nBatch: {1}\n{0:-<43}\n{2}\n", "", epoch, table);
  }};
}

pipeline::SinkDefinition FileSink(SessionPtr fork, FileWrite write) {
  return {.take = [fork = std::move(fork), write = std::move(write)](
                      const kernel::SourcePtr& rows, int64_t epoch, const std::stop_token&) {
    FileWrite part = write;
    part.file_name = fmt::format("part-{:05}-{}", epoch, write.file_name);
    Request request(*fork);
    WriteFiles(request, part, fork->Offer("epoch", rows));
  }};
}

}  // namespace headrace::connect
