#pragma once

#include <filesystem>

#include "base/error.h"
#include "storage/file_system.h"

namespace headrace::storage {

inline constexpr std::string_view kSpillFailed = "STORAGE_ERROR.TEMPORARY_SPACE";

/// For what memory had no room for, and the temporary folder did not take either.
inline Error SpillFailure(std::string_view cause) {
  return Error(kSpillFailed, "cannot spill to the temporary folder {}: {}",
               std::filesystem::temp_directory_path().string(), cause)
      .Hint("make room there, set TMPDIR to another folder, or raise --memory");
}

}  // namespace headrace::storage
