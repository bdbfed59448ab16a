#include "kernel/duck/wide_rows.h"

#include <sys/mman.h>

#include <algorithm>
#include <mutex>

#include "base/memory_budget.h"
#include "base/scheduler.h"
#include "duckdb/execution/physical_operator.hpp"
#include "duckdb/storage/buffer_manager.hpp"
#include "kernel/batch.h"
#include "kernel/duck/database.h"

namespace headrace::kernel::duck {
namespace {

size_t BatchBytes(const duckdb::LogicalType& type) {
  size_t bytes = kBatchRowsMax * duckdb::GetTypeIdSize(type.InternalType());
  if (type.InternalType() == duckdb::PhysicalType::LIST)
    bytes += BatchBytes(duckdb::ListType::GetChildType(type));
  if (type.InternalType() != duckdb::PhysicalType::STRUCT) return bytes;
  for (const auto& [name, field] : duckdb::StructType::GetChildTypes(type))
    bytes += BatchBytes(field);
  return bytes;
}

size_t BatchBytes(const duckdb::vector<duckdb::LogicalType>& types) {
  size_t bytes = 0;
  for (const duckdb::LogicalType& type : types) bytes += BatchBytes(type);
  return bytes;
}

/// An operator has a batch for its output, and about one more for its own use.
size_t PlanBytes(const duckdb::PhysicalOperator& op) {
  size_t bytes = 2 * BatchBytes(op.types) * std::min(ThreadCount(), ScanThreadsMax(op.types));
  for (const duckdb::PhysicalOperator& child : op.GetChildren()) bytes += PlanBytes(child);
  return bytes;
}

/// Memory from the heap has mostly been touched before, and so counts in full.
duckdb::Allocator& PageAllocator() {
  using duckdb::data_ptr_t, duckdb::idx_t, duckdb::PrivateAllocatorData;
  constexpr auto kAllocate = [](PrivateAllocatorData*, idx_t size) {
    void* pages = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    return static_cast<data_ptr_t>(pages);
  };
  constexpr auto kFree = [](PrivateAllocatorData*, data_ptr_t pages, idx_t size) {
    ::munmap(pages, size);
  };
  constexpr auto kResize = [](PrivateAllocatorData*, data_ptr_t pages, idx_t before, idx_t size) {
    void* moved = ::mremap(pages, before, size, MREMAP_MAYMOVE);
    if (moved == MAP_FAILED) throw std::bad_alloc();
    return static_cast<data_ptr_t>(moved);
  };
  // Batches may outlive `main`.
  static auto* const allocator = new duckdb::Allocator(kAllocate, kFree, kResize, nullptr);
  return *allocator;
}

std::mutex mutex;
size_t allowed_bytes = 0;
size_t own_limit_bytes = 0;

duckdb::BufferManager& Buffers() { return Database().instance->GetBufferManager(); }

}  // namespace

void InitializeChunk(duckdb::DataChunk& chunk, const duckdb::vector<duckdb::LogicalType>& types) {
  if (types.empty()) return;
  // Mapping pages is slower than the heap, and so is only for batches that the budget feels.
  const bool is_wide =
      std::cmp_greater(BatchBytes(types), std::max<int64_t>(16 << 20, MemoryBudget() / 32));
  chunk.Initialize(is_wide ? PageAllocator() : duckdb::Allocator::DefaultAllocator(), types);
}

size_t ScanThreadsMax(const duckdb::vector<duckdb::LogicalType>& types) {
  // A thread's reader and writer hold pages and dictionaries of each column besides.
  constexpr size_t kBatchesPerThread = 4;
  return std::max<size_t>(1, KernelMemoryBudget() / (kBatchesPerThread * BatchBytes(types) + 1));
}

BatchAllowance::BatchAllowance(const duckdb::PhysicalOperator& root) : bytes_(PlanBytes(root)) {
  if (std::cmp_less(bytes_, KernelMemoryBudget() / 4)) bytes_ = 0;
  if (bytes_ == 0) return;
  const std::lock_guard lock(mutex);
  if (allowed_bytes == 0) own_limit_bytes = Buffers().GetMaxMemory();
  Buffers().SetMemoryLimit(own_limit_bytes + allowed_bytes + bytes_);
  allowed_bytes += bytes_;
}

BatchAllowance::~BatchAllowance() {
  if (bytes_ == 0) return;
  const std::lock_guard lock(mutex);
  try {
    Buffers().SetMemoryLimit(own_limit_bytes + allowed_bytes - bytes_);
    allowed_bytes -= bytes_;
  } catch (const std::exception&) {
    // Other queries have taken the room, and cannot give it back. The limit stays as it is.
    return;
  }
}

}  // namespace headrace::kernel::duck
