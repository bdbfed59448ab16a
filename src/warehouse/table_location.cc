#include "warehouse/table_location.h"

#include "base/error.h"
#include "storage/resolved_path.h"

namespace headrace::warehouse {

void CheckLocation(Warehouse& warehouse, const catalog::Relation& table, const std::string& path) {
  if (table.kind == catalog::Relation::Kind::kView) return;  // The write itself refuses a view.
  const std::string own = storage::ResolvedPath(warehouse.files(), warehouse.LogOf(table)->root());
  if (storage::ResolvedPath(warehouse.files(), path) == own) return;
  throw Error("DELTA_TABLE_LOCATION_MISMATCH", "the table {} exists, and does not lie at {}",
              table.name.ToString(), path)
      .Hint("leave out the path, or drop the table first");
}

}  // namespace headrace::warehouse
