#pragma once

#include <filesystem>

#include "pipeline/project/project.h"
#include "pipeline/project/setting.h"

namespace headrace::pipeline {

/// A bundle as one of its targets has it. References in `settings` are still to be substituted.
struct Bundle {
  /// What the warehouse knows a pipeline or a job by.
  std::string NameOf(const std::string& key) const;

  std::string target;
  Setting settings;
  /// The keys of the pipelines that can run.
  std::vector<std::string> pipelines;
};

Bundle ReadBundle(const std::filesystem::path& file, const ProjectRequest& request);

/// The key in `${resources.KIND.key.id}`; empty for any other id.
std::string KeyOfResource(const Setting& id, std::string_view kind);

/// A job's tasks, clusters or parameters. A target's item adds to the one of the same `key`.
std::map<std::string, Setting> ItemsByKey(const Setting& list, const std::string& key);

/// One pipeline of the bundle whose `databricks.yml` is `file`, as one of its targets has it.
Project LoadBundle(const std::filesystem::path& file, const ProjectRequest& request);

}  // namespace headrace::pipeline
