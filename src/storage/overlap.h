#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace headrace::storage {

/// How many requests to have under way to the store that holds `path`: several for an object store,
/// and one for a disk.
size_t RequestsAtOnce(std::string_view path);

/// Calls `task(0)` to `task(count - 1)`, so many at once. Throws as ParallelFor does.
void Overlap(std::string_view path, size_t count, const std::function<void(size_t)>& task);

/// Calls `take(n, read(n))` for each n of [first, end), in order, and overlaps the reads.
template <class Read, class Take>
void ReadInOrder(std::string_view path, int64_t first, int64_t end, Read read, Take take) {
  while (first < end) {
    std::vector<decltype(read(first))> results(std::min<size_t>(RequestsAtOnce(path), end - first));
    Overlap(path, results.size(), [&](size_t i) { results[i] = read(first + i); });
    for (const auto& result : results) take(first++, result);
  }
}

}  // namespace headrace::storage
