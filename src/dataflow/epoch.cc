#include "dataflow/epoch.h"

#include <algorithm>
#include <set>

#include "dataflow/fan.h"
#include "dataflow/origins.h"
#include "dataflow/turns.h"

namespace headrace::dataflow {
namespace {

// A task is one part of the output, and so at least one file. Several for each thread even out
// their ends.
constexpr int64_t kTasksPerThread = 8;
constexpr int64_t kTaskBytesMin = 4 << 20;
constexpr int64_t kTaskBytesMax = 512 << 20;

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
                          int64_t task_bytes_max, size_t threads) {
  std::vector<std::vector<kernel::Split>> splits;
  int64_t total = 0;
  for (const Chain& chain : chains) {
    splits.push_back(context.tables.at(chain.source)->Splits(chain.request));
    for (const kernel::Split& split : splits.back()) total += split.bytes;
  }
  const int64_t task_bytes = std::clamp<int64_t>(
      total / (static_cast<int64_t>(threads) * kTasksPerThread), kTaskBytesMin, task_bytes_max);
  std::vector<Task> tasks;
  for (size_t i = 0; i < chains.size(); ++i) {
    int64_t room = 0;
    for (kernel::Split& split : splits[i]) {
      if (room <= split.bytes / 2) {
        tasks.push_back({&chains[i], context.tables.at(chains[i].source)});
        room = task_bytes;
      }
      room -= split.bytes;
      tasks.back().splits.push_back(std::move(split));
    }
  }
  return tasks;
}

/// A part's sink is made by `sink_of`, from the turns that it is to take.
void RunInTurns(const kernel::Engine& engine, const std::vector<Chain>& chains,
                const kernel::RunContext& context,
                const std::function<SinkPtr(Turns&, size_t part)>& sink_of) {
  const std::vector<Task> tasks =
      TasksOf(chains, context, kTaskBytesMin, engine.workers().threads());
  Turns turns;
  engine.workers().ForEach(tasks.size(), [&](size_t part) {
    try {
      tasks[part].Run(sink_of(turns, part), context.stop);
      turns.Finish(part);
    } catch (...) {
      turns.Fail(part);
      throw;
    }
  });
}

SinkPtr InTurn(Turns& turns, size_t part, const Turns::Take& take) {
  const auto push = [&turns, part, &take](kernel::Batch& batch) { turns.Push(part, batch, take); };
  return kernel::CallbackSinks(push)(part);
}

}  // namespace

void RunEpoch(const kernel::Engine& engine, const kernel::RelPtr& rel,
              const kernel::RunContext& context, const kernel::SinkFactory& sinks) {
  const auto chains = rel->is_stream ? ChainsOf(*rel, context) : std::nullopt;
  if (!chains) return kernel::RunParallel(engine, rel, context, sinks);
  const std::vector<Task> tasks =
      TasksOf(*chains, context, kTaskBytesMax, engine.workers().threads());
  engine.workers().ForEach(tasks.size(),
                           [&](size_t part) { tasks[part].Run(sinks(part), context.stop); });
}

void RunInOrder(const kernel::Engine& engine, const kernel::RelPtr& rel,
                const kernel::RunContext& context, LookupJoins& lookups,
                const std::function<void(kernel::Batch&)>& take) {
  const auto chains = ChainsOf(*rel, context, &lookups);
  if (!chains) return kernel::RunOrdered(engine, rel, context, take);
  RunInTurns(engine, *chains, context,
             [&](Turns& turns, size_t part) { return InTurn(turns, part, take); });
}

void RunTogether(const kernel::Engine& engine, std::span<const Branch> branches,
                 const kernel::TablePtr& rows, const std::stop_token& stop) {
  std::set<size_t> used;
  for (const Branch& branch : branches)
    used.insert(branch.chain.request.columns.begin(), branch.chain.request.columns.end());
  const Chain trunk{branches[0].chain.source, {{used.begin(), used.end()}}};
  kernel::RunContext context;
  context.tables[trunk.source] = rows;
  context.stop = stop;
  RunInTurns(engine, {trunk}, context, [&](Turns& turns, size_t part) {
    auto fan = std::make_unique<Fan>(trunk.request.columns);
    for (const Branch& branch : branches) fan->Add(branch.chain, InTurn(turns, part, branch.take));
    return fan;
  });
}

}  // namespace headrace::dataflow
