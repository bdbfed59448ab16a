#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace headrace {

/// With padding, on one line.
std::string EncodeBase64(std::string_view bytes);
/// Takes only padded text.
std::optional<std::string> DecodeBase64(std::string_view text);

}  // namespace headrace
