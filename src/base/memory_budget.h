#pragma once

#include <cstdint>
#include <stop_token>
#include <string_view>

// The process's one allowance of memory: `--memory`, or else what the machine or its cgroup has.
// Half is the kernel's, a quarter is for the state of streams, and the rest for buffers.
namespace headrace {

inline constexpr std::string_view kOutOfMemory = "OUT_OF_MEMORY";

/// The latest call holds for the whole process.
void SetMemoryBudget(int64_t bytes);
int64_t MemoryBudget();
inline int64_t KernelMemoryBudget() { return MemoryBudget() / 2; }

/// What the process takes now.
int64_t ResidentBytes();

/// A share of the kernel's memory for work that may need so much. It waits, first come first
/// served, until that fits beside the others; more than all counts as all. Reservations must not
/// nest.
class MemoryReservation {
 public:
  /// Throws kCanceled.
  MemoryReservation(int64_t bytes, const std::stop_token& stop);
  ~MemoryReservation();
  MemoryReservation(const MemoryReservation&) = delete;
  MemoryReservation& operator=(const MemoryReservation&) = delete;

 private:
  int64_t bytes_;
};

}  // namespace headrace
