#include "base/workers.h"

#include "base/scheduler.h"

namespace headrace {

void Workers::ForEach(size_t count, const std::function<void(size_t)>& task) {
  ParallelFor(count, task);
}

}  // namespace headrace
