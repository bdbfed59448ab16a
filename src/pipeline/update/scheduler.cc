#include "pipeline/update/scheduler.h"

#include <condition_variable>
#include <deque>

#include "base/scheduler.h"

namespace headrace::pipeline {

std::vector<Flow*> UpstreamOf(const Flow& flow) {
  std::vector<Flow*> flows;
  for (const Dataset* input : flow.inputs)
    std::ranges::copy(input->flows, std::back_inserter(flows));
  return flows;
}

std::vector<Flow*> InOrder(Graph& graph) {
  std::vector<Flow*> flows, ordered;
  for (Flow& flow : graph.flows) flows.push_back(&flow);
  Schedule(flows, 1, [&](Flow& flow) { ordered.push_back(&flow); });
  return ordered;
}

void Schedule(const std::vector<Flow*>& flows, size_t threads,
              const std::function<void(Flow&)>& visit) {
  struct Node {
    size_t waits_for = 0;
    std::vector<Flow*> downstream;
  };
  std::map<const Flow*, Node> nodes;
  std::deque<Flow*> ready;
  for (const Flow* flow : flows) nodes[flow];
  for (Flow* flow : flows) {
    for (const Flow* upstream : UpstreamOf(*flow)) {
      if (!nodes.contains(upstream)) continue;
      nodes[upstream].downstream.push_back(flow);
      ++nodes[flow].waits_for;
    }
    if (nodes[flow].waits_for == 0) ready.push_back(flow);
  }

  std::mutex mutex;
  std::condition_variable changed;
  size_t running = 0;
  const auto work = [&](size_t) {
    std::unique_lock lock(mutex);
    while (changed.wait(lock, [&] { return !ready.empty() || running == 0; }), !ready.empty()) {
      Flow* flow = ready.front();
      ready.pop_front();
      ++running;
      lock.unlock();
      visit(*flow);
      lock.lock();
      --running;
      for (Flow* next : nodes[flow].downstream) {
        if (--nodes[next].waits_for == 0) ready.push_back(next);
      }
      changed.notify_all();
    }
  };
  const size_t workers = std::min(threads, flows.size());
  ConcurrentFor(workers, workers, work);
}

}  // namespace headrace::pipeline
