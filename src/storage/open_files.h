#pragma once

#include <optional>
#include <string>

namespace headrace::storage {

/// Whether a process of this machine has the local file open for writing. Nullopt where the kernel
/// does not tell: of another account's files, and on some file systems.
std::optional<bool> IsOpenForWriting(const std::string& path);

}  // namespace headrace::storage
