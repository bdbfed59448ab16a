#pragma once

#include <filesystem>

namespace headrace::storage {

/// A temporary folder that only this user can enter, while it lives.
struct PrivateFolder {
  PrivateFolder();
  ~PrivateFolder();
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;

  /// The path for a socket in it.
  std::string socket() const { return path / "socket"; }

  std::filesystem::path path;
};

}  // namespace headrace::storage
