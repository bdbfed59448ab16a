#include "base/workers.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

#include "base/warning_scope.h"

namespace headrace {

void Workers::ForEach(size_t count, const std::function<void(size_t)>& task) {
  std::atomic<size_t> next = 0;
  std::vector<std::exception_ptr> failures(count);
  const auto work = [&, listener = WarningScope::Current()] {
    const WarningScope scope(listener);
    while (next < count) {
      // The slot comes first, so that a task may wait for those before it.
      slots_.acquire();
      const size_t index = next++;
      try {
        if (index < count) task(index);
      } catch (...) {
        failures[index] = std::current_exception();
        next = count;
      }
      slots_.release();
    }
  };
  {
    std::vector<std::jthread> helpers;
    for (size_t i = 1; i < std::min(threads_, count); ++i) helpers.emplace_back(work);
    work();
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace headrace
