#pragma once

#include <functional>
#include <memory>
#include <span>

#include "kernel/query.h"

// Stateless operators. Each takes batches and pushes what it makes of them into the next.
namespace headrace::dataflow {

using SinkPtr = std::unique_ptr<kernel::BatchSink>;

/// An operator, bound once. Each call makes an instance for one thread.
using Step = std::function<SinkPtr(SinkPtr next)>;

/// The base of operators that hold nothing back.
class Operator : public kernel::BatchSink {
 public:
  explicit Operator(SinkPtr next) : next_(std::move(next)) {}
  void Finish() final { next_->Finish(); }

 protected:
  void Emit(kernel::Batch& batch) {
    if (batch.rows() > 0) next_->Push(batch);
  }

 private:
  SinkPtr next_;
};

Step FilterStep(std::span<const kernel::Column> input, const kernel::ExprPtr& condition,
                int64_t time_micros);
Step ProjectStep(std::span<const kernel::Column> input, std::span<const kernel::ExprPtr> exprs,
                 int64_t time_micros);
/// Gives the input's columns, then the element.
Step GenerateStep(std::span<const kernel::Column> input, const kernel::Generate& generate,
                  int64_t time_micros);

/// Shows each batch to `look`, which threads may call at once, and passes it on.
Step LookStep(std::function<void(const kernel::Batch&)> look);

/// `sink`, with `steps` before it.
SinkPtr Before(std::span<const Step> steps, SinkPtr sink);
/// `sinks`, with `steps` before each.
kernel::SinkFactory Through(std::vector<Step> steps, kernel::SinkFactory sinks);

}  // namespace headrace::dataflow
