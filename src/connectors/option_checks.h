#pragma once

#include <chrono>
#include <string_view>

#include "base/options.h"

// Forms of options that the message buses share. A wrong one throws INVALID_OPTION_VALUE.
namespace headrace::connectors {

int64_t IntAtLeast(const Options& options, std::string_view key, int64_t least, int64_t fallback);

/// A time such as "400ms" or "15m". A bare number counts `unit`s.
std::chrono::milliseconds DurationOf(const Options& options, std::string_view key,
                                     std::string_view fallback, std::string_view unit);

}  // namespace headrace::connectors
