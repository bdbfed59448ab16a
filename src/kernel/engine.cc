#include "kernel/engine.h"

#include <malloc.h>
#include <sched.h>

#include "base/memory_budget.h"
#include "base/scheduler.h"
#include "duckdb/parallel/task_scheduler.hpp"
#include "duckdb/storage/buffer_manager.hpp"
#include "kernel/duck/database.h"
#include "kernel/duck/errors.h"

namespace headrace::kernel {
namespace {

size_t UsableCores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

/// Each row group takes and frees buffers of a few megabytes. By default each would be mapped and
/// zeroed afresh, which costs a quarter of the time of a write. Under a small limit, less is kept.
void KeepFreedMemory(int64_t memory_bytes) {
  const int64_t kept =
      memory_bytes > 0 ? std::min<int64_t>(memory_bytes / 32, 128 << 20) : 128 << 20;
  ::mallopt(M_MMAP_THRESHOLD, static_cast<int>(kept / 4));
  ::mallopt(M_TRIM_THRESHOLD, static_cast<int>(kept));
}

}  // namespace

Engine::Engine(std::shared_ptr<storage::FileSystem> files, Limits limits)
    : files_(std::move(files)) {
  SetThreadCount(limits.threads ? limits.threads : UsableCores());
  KeepFreedMemory(limits.memory_bytes);
  duck::CallDuck([&] {
    duckdb::DatabaseInstance& database = *duck::Database().instance;
    auto& scheduler = duckdb::TaskScheduler::GetScheduler(database);
    scheduler.SetThreads(ThreadCount(), /*external_threads=*/1);
    scheduler.RelaunchThreads();
    SetMemoryBudget(limits.memory_bytes > 0
                        ? limits.memory_bytes
                        : static_cast<int64_t>(duckdb::DBConfig::GetSystemAvailableMemory(
                              database.GetFileSystem())));
    // With no limit given, a query that cannot spill may take most of the machine.
    if (limits.memory_bytes > 0) database.GetBufferManager().SetMemoryLimit(KernelMemoryBudget());
  });
}

}  // namespace headrace::kernel
