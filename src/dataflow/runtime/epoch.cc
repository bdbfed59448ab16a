#include "dataflow/runtime/epoch.h"

#include <algorithm>

#include "base/scheduler.h"
#include "dataflow/runtime/origins.h"
#include "dataflow/runtime/reorder_buffer.h"

namespace headrace::dataflow {
namespace {

// A task is one part of the output, and so at least one file. Several for each thread even out
// their ends.
constexpr int64_t kTasksPerThread = 8;
constexpr int64_t kTaskBytesMin = 4 << 20;
constexpr int64_t kTaskBytesMax = 512 << 20;
constexpr size_t kTasksInRound = 256;

struct Task {
  void Run(SinkPtr sink, const std::stop_token& stop) const {
    sink = Before(chain->steps, std::move(sink));
    try {
      for (const kernel::Split& split : splits) Drain(split, *sink, stop);
    } catch (Error& error) {
      AddOrigin(error, *chain->source, *rows);
      throw;
    }
    sink->Finish();
  }

  const Chain* chain;
  kernel::TablePtr rows;
  std::vector<kernel::Split> splits;
};

std::vector<Task> TasksOf(const std::vector<Chain>& chains, const kernel::RunContext& context,
                          int64_t task_bytes_max) {
  std::vector<std::vector<kernel::Split>> splits;
  int64_t total = 0;
  for (const Chain& chain : chains) {
    splits.push_back(context.tables.at(chain.source)->Splits(chain.request));
    for (const kernel::Split& split : splits.back()) total += split.bytes;
  }
  const auto threads = static_cast<int64_t>(ThreadCount());
  const int64_t task_bytes =
      std::clamp(total / (threads * kTasksPerThread), kTaskBytesMin, task_bytes_max);
  // The last tasks are smaller, so that no thread works alone for long.
  const int64_t last_bytes = threads == 1 ? task_bytes : std::max(task_bytes / 4, kTaskBytesMin);
  std::vector<Task> tasks;
  for (size_t i = 0; i < chains.size(); ++i) {
    int64_t room = 0;
    for (kernel::Split& split : splits[i]) {
      if (room <= split.bytes / 2) {
        tasks.push_back({&chains[i], context.tables.at(chains[i].source)});
        room = std::clamp(total / (2 * threads), last_bytes, task_bytes);
      }
      total -= split.bytes;
      room -= split.bytes;
      tasks.back().splits.push_back(std::move(split));
    }
  }
  return tasks;
}

void RunTasks(const std::vector<Task>& tasks, size_t first, size_t count,
              const kernel::SinkFactory& sinks, const std::stop_token& stop) {
  ParallelFor(count, [&](size_t i) { tasks[first + i].Run(sinks(first + i), stop); });
}

}  // namespace

void RunEpoch(const kernel::Engine& engine, const kernel::RelPtr& rel,
              const kernel::RunContext& context, const kernel::SinkFactory& sinks) {
  const auto chains = ChainsOf(*rel, context);
  chains ? RunChains(*chains, context, sinks) : kernel::RunParallel(engine, rel, context, sinks);
}

void RunChains(const std::vector<Chain>& chains, const kernel::RunContext& context,
               const kernel::SinkFactory& sinks) {
  const std::vector<Task> tasks = TasksOf(chains, context, kTaskBytesMax);
  RunTasks(tasks, 0, tasks.size(), sinks, context.stop);
}

void RunInOrder(const kernel::Engine& engine, const kernel::RelPtr& rel,
                const kernel::RunContext& context, LookupJoins& lookups,
                const std::function<void(kernel::Batch&)>& take) {
  const auto chains = ChainsOf(*rel, context, &lookups);
  if (!chains) return kernel::RunOrdered(engine, rel, context, take);
  const std::vector<Task> tasks = TasksOf(*chains, context, kTaskBytesMin);
  ReorderBuffer ordered(take);
  RunTasks(tasks, 0, tasks.size(), std::bind_front(&ReorderBuffer::Sink, &ordered), context.stop);
}

void RunParts(const std::vector<Chain>& chains, const kernel::RunContext& context,
              const kernel::SinkFactory& sinks, const std::function<void()>& end_round) {
  const std::vector<Task> tasks = TasksOf(chains, context, kTaskBytesMin);
  const size_t step = end_round ? kTasksInRound : 1;
  for (size_t first = 0; first < tasks.size(); first += step) {
    if (first > 0 && end_round) end_round();
    RunTasks(tasks, first, std::min(step, tasks.size() - first), sinks, context.stop);
  }
}

}  // namespace headrace::dataflow
