#pragma once

#include "storage/file_system.h"

namespace headrace::cli {

/// `files`, in which a write outside `folder` throws WRITE_OUTSIDE_TEST.
std::shared_ptr<storage::FileSystem> WritableOnlyIn(
    const std::shared_ptr<storage::FileSystem>& files, const std::string& folder);

}  // namespace headrace::cli
