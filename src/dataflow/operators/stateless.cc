#include "dataflow/operators/stateless.h"

#include <ranges>

#include "kernel/evaluator.h"

namespace headrace::dataflow {
namespace {

using kernel::Batch;

class Filter final : public Operator {
 public:
  Filter(const kernel::BoundExprs& condition, SinkPtr next)
      : Operator(std::move(next)), condition_(condition) {}

  void Push(Batch& batch) override {
    const std::span<const uint32_t> rows = condition_.Select(batch);
    if (rows.size() < batch.rows()) batch.Select(rows);
    Emit(batch);
  }

 private:
  kernel::Evaluator condition_;
};

class Project final : public Operator {
 public:
  Project(const kernel::BoundExprs& exprs, SinkPtr next)
      : Operator(std::move(next)), exprs_(exprs) {}

  void Push(Batch& batch) override { Emit(exprs_.Evaluate(batch)); }

 private:
  kernel::Evaluator exprs_;
};

class Generate final : public Operator {
 public:
  Generate(const kernel::BoundExprs& array, std::vector<DataType> types, SinkPtr next)
      : Operator(std::move(next)), array_(array), out_(std::move(types)) {}

  void Push(Batch& batch) override {
    const Batch& arrays = array_.Evaluate(batch);
    const kernel::ColumnView view = arrays.View(0);
    for (uint32_t row = 0; row < batch.rows(); ++row) {
      if (view.IsNull(row)) continue;
      const auto [offset, length] = view.Get<kernel::ListEntry>(row);
      for (uint64_t element = offset; element < offset + length; ++element) {
        rows_.push_back(row);
        elements_.push_back(element);
        if (rows_.size() == kernel::kBatchRowsMax) Flush(batch, arrays);
      }
    }
    if (!rows_.empty()) Flush(batch, arrays);
  }

 private:
  void Flush(const Batch& batch, const Batch& arrays) {
    out_.Reset();
    for (size_t i = 0; i < batch.columns(); ++i) out_.Share(i, batch, i, rows_);
    out_.ShareElements(batch.columns(), arrays, 0, elements_);
    out_.SetRows(rows_.size());
    rows_.clear();
    elements_.clear();
    Emit(out_);
  }

  kernel::Evaluator array_;
  Batch out_;
  std::vector<uint32_t> rows_;
  std::vector<uint32_t> elements_;
};

class Look final : public Operator {
 public:
  Look(std::function<void(const Batch&)> look, SinkPtr next)
      : Operator(std::move(next)), look_(std::move(look)) {}

  void Push(Batch& batch) override {
    look_(batch);
    Emit(batch);
  }

 private:
  std::function<void(const Batch&)> look_;
};

/// `array`, with one NULL element if it has none.
kernel::ExprPtr Padded(const kernel::ExprPtr& array) {
  const auto body = [](std::span<const kernel::ColumnView> args, size_t rows,
                       kernel::ColumnWriter& out) {
    for (size_t row = 0; row < rows; ++row) {
      if (!args[0].IsNull(row) && args[0].Get<kernel::ListEntry>(row).length > 0) {
        out.Copy(row, args[0], row);
      } else {
        out.SetValue(row, Value::Items(1));
      }
    }
  };
  return kernel::MakeCall({"padded"}, body, AsNullable(array->type), false, {array});
}

}  // namespace

Step FilterStep(std::span<const kernel::Column> input, const kernel::ExprPtr& condition,
                int64_t time_micros) {
  return [bound = kernel::BoundExprs(input, {&condition, 1}, time_micros)](SinkPtr next) {
    return std::make_unique<Filter>(bound, std::move(next));
  };
}

Step ProjectStep(std::span<const kernel::Column> input, std::span<const kernel::ExprPtr> exprs,
                 int64_t time_micros) {
  return [bound = kernel::BoundExprs(input, exprs, time_micros)](SinkPtr next) {
    return std::make_unique<Project>(bound, std::move(next));
  };
}

Step GenerateStep(std::span<const kernel::Column> input, const kernel::Generate& generate,
                  int64_t time_micros) {
  const kernel::ExprPtr array = generate.outer ? Padded(generate.array) : generate.array;
  std::vector<DataType> types = kernel::ColumnTypes(input);
  types.push_back(array->type.element());
  return [bound = kernel::BoundExprs(input, {&array, 1}, time_micros), types](SinkPtr next) {
    return std::make_unique<Generate>(bound, types, std::move(next));
  };
}

Step LookStep(std::function<void(const Batch&)> look) {
  return [look = std::move(look)](SinkPtr next) {
    return std::make_unique<Look>(look, std::move(next));
  };
}

SinkPtr Before(std::span<const Step> steps, SinkPtr sink) {
  for (const Step& step : std::views::reverse(steps)) sink = step(std::move(sink));
  return sink;
}

kernel::SinkFactory Through(std::vector<Step> steps, kernel::SinkFactory sinks) {
  return [steps = std::move(steps), sinks = std::move(sinks)](size_t part) {
    return Before(steps, sinks(part));
  };
}

}  // namespace headrace::dataflow
