#pragma once

#include <string>
#include <string_view>

namespace headrace {

/// `bytes`, with U+FFFD for each sequence that is not UTF-8.
std::string RepairUtf8(std::string_view bytes);

}  // namespace headrace
