#include "storage/overlap.h"

#include "base/scheduler.h"
#include "storage/object_stores.h"

namespace headrace::storage {

size_t RequestsAtOnce(std::string_view path) { return IsInObjectStore(path) ? 16 : 1; }

void Overlap(std::string_view path, size_t count, const std::function<void(size_t)>& task) {
  ConcurrentFor(count, RequestsAtOnce(path), task);
}

}  // namespace headrace::storage
