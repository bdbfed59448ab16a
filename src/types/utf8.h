#pragma once

#include <string>
#include <string_view>

namespace headrace {

bool IsUtf8(std::string_view bytes);

/// `bytes`, with U+FFFD for each sequence that is not UTF-8.
std::string RepairUtf8(std::string_view bytes);

}  // namespace headrace
