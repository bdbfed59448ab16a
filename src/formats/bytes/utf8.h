#pragma once

#include <string>
#include <string_view>

#include "types/utf8_repair.h"

namespace headrace::formats {

bool IsUtf8(std::string_view bytes);
using headrace::RepairUtf8;

}  // namespace headrace::formats
