#include "connectors/rate/rate_source.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>
#include <thread>

#include "base/clock.h"
#include "base/error.h"
#include "base/key_table.h"
#include "connectors/option_checks.h"

namespace headrace::connectors {
namespace {

using dataflow::Position;
/// The time of a value, in milliseconds.
using TimeOf = std::function<int64_t(int64_t value)>;

const Schema& RateSchema() {
  static const Schema schema{{"timestamp", TypeId::kTimestamp}, {"value", TypeId::kLong}};
  return schema;
}

int64_t Narrow(Int128 number) {
  if (number <= INT64_MAX / 1000) return static_cast<int64_t>(number);
  throw Error("ARITHMETIC_OVERFLOW", "the rate source has run out of numbers");
}

/// The next value, and the time at which the stream began or, for batches, that of the next one.
struct Offset {
  int64_t value = 0;
  int64_t millis = 0;

  static Offset Of(const std::optional<Position>& position, int64_t start_millis) {
    return position ? nlohmann::json::parse(position->json).get<Offset>() : Offset{0, start_millis};
  }
  Position ToPosition() const { return {nlohmann::json(*this).dump()}; }
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Offset, value, millis)
};

class Counter final : public kernel::BatchReader {
 public:
  Counter(int64_t from, int64_t to, TimeOf time_of, std::vector<size_t> columns)
      : next(from),
        end(to),
        time_of_(std::move(time_of)),
        columns_(std::move(columns)),
        batch_(TypesOf(columns_)) {}

  kernel::Batch* Next() override {
    if (next >= end) return nullptr;
    const int64_t rows = std::min<int64_t>(end - next, kernel::kBatchRowsMax);
    batch_.Reset();
    for (size_t i = 0; i < columns_.size(); ++i) {
      kernel::ColumnWriter writer = batch_.Writer(i);
      for (int64_t row = 0; row < rows; ++row)
        writer.Set(row, columns_[i] == 0 ? time_of_(next + row) * 1000 : next + row);
    }
    batch_.SetRows(rows);
    next += rows;
    return &batch_;
  }

  int64_t next;
  int64_t end;

 private:
  static std::vector<DataType> TypesOf(const std::vector<size_t>& columns) {
    std::vector<DataType> types;
    for (const size_t column : columns) types.push_back(RateSchema()[column].type);
    return types;
  }

  TimeOf time_of_;
  std::vector<size_t> columns_;
  kernel::Batch batch_;
};

class Values final : public kernel::Table {
 public:
  Values(int64_t from, int64_t to, TimeOf time_of)
      : from_(from), to_(to), time_of_(std::move(time_of)) {}

  std::vector<kernel::Split> Splits(const kernel::ScanRequest& request) const override {
    const int64_t step = std::max<int64_t>(256 << 10, EstimateRows() / 1024);
    std::vector<kernel::Split> splits;
    for (int64_t from = from_; from < to_; from += step) {
      const int64_t to = std::min(from + step, to_);
      splits.push_back(
          {16 * (to - from), [from, to, time_of = time_of_, columns = request.columns] {
             return std::make_unique<Counter>(from, to, time_of, columns);
           }});
    }
    return splits;
  }

  int64_t EstimateRows() const override { return to_ - from_; }

 private:
  int64_t from_;
  int64_t to_;
  TimeOf time_of_;
};

/// The rate rises by equal steps each second of the ramp. Within a second, rows are evenly spaced.
struct Schedule {
  /// The number of rows in that many seconds.
  int64_t RowsIn(int64_t seconds) const {
    const Int128 ramp = std::clamp<int64_t>(seconds, 0, ramp_seconds);
    return Narrow(ramp * (ramp + 1) / 2 * (rows_per_second / (ramp_seconds + 1)) +
                  std::max<Int128>(seconds - ramp, 0) * rows_per_second);
  }

  /// Since the start.
  int64_t MillisOf(int64_t value) const {
    int64_t second = 0;
    if (const int64_t in_ramp = RowsIn(ramp_seconds); value >= in_ramp) {
      second = ramp_seconds + (value - in_ramp) / rows_per_second;
    } else {
      second = *std::ranges::partition_point(std::views::iota(int64_t{0}, ramp_seconds),
                                             [&](int64_t s) { return RowsIn(s + 1) <= value; });
    }
    const int64_t first = RowsIn(second), rows = RowsIn(second + 1) - first;
    return second * 1000 + ((value - first) * 1000 + rows / 2) / rows;
  }

  TimeOf From(int64_t start_millis) const {
    return [*this, start_millis](int64_t value) { return start_millis + MillisOf(value); };
  }

  int64_t rows_per_second;
  int64_t ramp_seconds;
};

class TimedCursor final : public dataflow::StreamCursor {
 public:
  TimedCursor(Schedule schedule, const std::optional<Position>& position)
      : schedule_(schedule), next_(Offset::Of(position, NowMillis())), is_told_(position) {
    Refresh();
  }

  std::optional<dataflow::Slice> Next() override {
    if (std::exchange(is_told_, true) && end_ == next_.value) return std::nullopt;
    const int64_t from = std::exchange(next_.value, end_);
    return dataflow::Slice{std::make_shared<Values>(from, end_, schedule_.From(next_.millis)),
                           next_.ToPosition()};
  }

  bool Refresh() override {
    end_ = std::max(next_.value, schedule_.RowsIn((NowMillis() - next_.millis) / 1000));
    return true;
  }

 private:
  Schedule schedule_;
  Offset next_;
  bool is_told_;
  int64_t end_ = 0;
};

class TimedReader final : public dataflow::LiveReader {
 public:
  TimedReader(Schedule schedule, Offset start, const std::vector<size_t>& columns)
      : start_millis_(start.millis),
        time_of_(schedule.From(start.millis)),
        counter_(start.value, start.value, time_of_, columns) {}

  kernel::Batch* Poll(std::chrono::milliseconds wait) override {
    const std::chrono::microseconds until_due(time_of_(counter_.next) * 1000 - NowMicros());
    std::this_thread::sleep_for(std::min<std::chrono::microseconds>(until_due, wait));
    times_.clear();
    for (const int64_t now = NowMillis(); times_.size() < kernel::kBatchRowsMax; ++counter_.end) {
      const int64_t time = time_of_(counter_.end);
      if (time > now) break;
      times_.push_back(time);
    }
    return counter_.Next();
  }

  std::span<const int64_t> AppendTimes() const override { return times_; }
  Position Tell() const override { return Offset{counter_.next, start_millis_}.ToPosition(); }

 private:
  int64_t start_millis_;
  TimeOf time_of_;
  Counter counter_;
  std::vector<int64_t> times_;
};

class Rate final : public dataflow::StreamSource {
 public:
  explicit Rate(const Options& options)
      : schedule_{Narrow(IntAtLeast(options, "rowsPerSecond", 1, 1)),
                  DurationOf(options, "rampUpTime", "0", "s").count() / 1000} {}

  const Schema& schema() const override { return RateSchema(); }
  std::string Describe() const override { return Key(); }
  std::string Key() const override { return "rate"; }

  std::unique_ptr<dataflow::StreamCursor> Open(const std::optional<Position>& position,
                                               const std::string&) const override {
    return std::make_unique<TimedCursor>(schedule_, position);
  }

  std::unique_ptr<dataflow::LiveReader> OpenLive(
      const std::optional<Position>& position, const std::vector<size_t>& columns) const override {
    return std::make_unique<TimedReader>(schedule_, Offset::Of(position, NowMillis()), columns);
  }

 private:
  Schedule schedule_;
};

class BatchCursor final : public dataflow::StreamCursor {
 public:
  BatchCursor(Offset next, Offset step) : next_(next), step_(step) {}

  std::optional<dataflow::Slice> Next() override {
    if (!std::exchange(is_due_, false)) return std::nullopt;
    const Offset from = next_;
    next_ = {Narrow(Int128{from.value} + step_.value), Narrow(Int128{from.millis} + step_.millis)};
    return dataflow::Slice{
        std::make_shared<Values>(from.value, next_.value, [from](int64_t) { return from.millis; }),
        next_.ToPosition()};
  }

  bool Refresh() override { return is_due_ = true; }

 private:
  Offset next_;
  Offset step_;
  bool is_due_ = true;
};

class RatePerBatch final : public dataflow::StreamSource {
 public:
  explicit RatePerBatch(const Options& options)
      : start_millis_(IntAtLeast(options, "startTimestamp", 0, 0)),
        step_{IntAtLeast(options, "rowsPerBatch", 1, 0),
              IntAtLeast(options, "advanceMillisPerBatch", 0, 1000)} {}

  const Schema& schema() const override { return RateSchema(); }
  std::string Describe() const override { return Key(); }
  std::string Key() const override { return "rate-micro-batch"; }

  std::unique_ptr<dataflow::StreamCursor> Open(const std::optional<Position>& position,
                                               const std::string&) const override {
    return std::make_unique<BatchCursor>(Offset::Of(position, start_millis_), step_);
  }

 private:
  int64_t start_millis_;
  Offset step_;
};

}  // namespace

kernel::SourcePtr OpenRate(const Options& options) {
  constexpr KeyRule kOptions[] = {Honoured("rowsPerSecond"), Honoured("rampUpTime"),
                                  Harmless("numPartitions")};
  KeyTable("rate option", {kOptions}, UnknownKey::kWarn).Check(options);
  return std::make_shared<Rate>(options);
}

kernel::SourcePtr OpenRatePerBatch(const Options& options) {
  constexpr KeyRule kOptions[] = {Honoured("rowsPerBatch"), Honoured("startTimestamp"),
                                  Honoured("advanceMillisPerBatch"), Harmless("numPartitions")};
  KeyTable("rate-micro-batch option", {kOptions}, UnknownKey::kWarn).Check(options);
  return std::make_shared<RatePerBatch>(options);
}

}  // namespace headrace::connectors
