#include "storage/private_folder.h"

#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "storage/file_system.h"

namespace headrace::storage {

PrivateFolder::PrivateFolder() {
  std::string name = std::filesystem::temp_directory_path() / "headrace-XXXXXX";
  if (!::mkdtemp(name.data())) {
    throw Error(kStorageError, "cannot make {}: {}", name, std::strerror(errno));
  }
  path = std::filesystem::absolute(name);
}

PrivateFolder::~PrivateFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

}  // namespace headrace::storage
