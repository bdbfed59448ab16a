#pragma once

#include <vector>

namespace headrace {

template <class T>
std::vector<T> Concat(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace headrace
