#pragma once

#include "warehouse/warehouse.h"

namespace headrace::warehouse {

/// Throws if a write to the existing `table` names a `path` other than the table's own.
void CheckLocation(Warehouse& warehouse, const catalog::Relation& table, const std::string& path);

}  // namespace headrace::warehouse
