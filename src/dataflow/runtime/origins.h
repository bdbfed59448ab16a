#pragma once

#include "base/error.h"
#include "kernel/table.h"

namespace headrace::dataflow {

/// If `error` is a parser's on this thread, reads `rows` again to tell it the partition and the
/// offset, or the file, of the record that it rejected.
void AddOrigin(Error& error, const kernel::Source& source, const kernel::Table& rows);

}  // namespace headrace::dataflow
