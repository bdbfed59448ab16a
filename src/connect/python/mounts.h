#pragma once

#include <string>

#include "warehouse/warehouse.h"

namespace headrace::connect {

/// What Python's own file functions need to see volumes and mounts: `_mounts.Mounts`, as JSON. It
/// holds no URL, since one may have a token.
std::string MountsForPython(const warehouse::Warehouse& warehouse, bool is_read_only);

}  // namespace headrace::connect
