#pragma once

#include <string_view>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace headrace::state {

inline size_t KeyHash(std::string_view key) { return XXH3_64bits(key.data(), key.size()); }

}  // namespace headrace::state
