#include "formats/bytes/utf8.h"

#include <simdjson.h>

namespace headrace::formats {

bool IsUtf8(std::string_view bytes) { return simdjson::validate_utf8(bytes); }

}  // namespace headrace::formats
