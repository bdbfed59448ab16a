#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/options.h"
#include "storage/mounts.h"

namespace headrace::pipeline {

/// `headrace.yml`, which holds what a workspace would have supplied. The paths that it gives
/// relative to itself are absolute here.
struct WorkspaceFile {
  /// The nearest one in or above the folder, or the file's folder; empty if there is none.
  static std::string Find(const std::filesystem::path& start);
  static WorkspaceFile Load(const std::string& path);

  std::string warehouse;
  Options configuration;
  std::vector<storage::Mount> mounts;
  /// For the address of a Kafka broker in the project's code, the one to use in its place.
  std::map<std::string, std::string> brokers;
};

}  // namespace headrace::pipeline
