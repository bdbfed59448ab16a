#pragma once

#include "warehouse/environment.h"

namespace headrace::warehouse {

/// The rows of a table of `information_schema`, as far as the reader may see them: of one catalog,
/// or in `system` of all. Null for a name in another schema.
kernel::SourcePtr ReadInformationSchema(WarehouseEnvironment& environment,
                                        const catalog::TableName& name);

}  // namespace headrace::warehouse
