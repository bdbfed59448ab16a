#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipeline/project/packages.h"
#include "warehouse/environment.h"

namespace headrace::pipeline {

class RemoteEngine;

/// A pipeline's settings, and where its code is.
struct Project {
  /// Its identity in the warehouse.
  std::string name;
  /// As at the start of each source file.
  warehouse::Scope scope;
  /// Paths, in order, each once.
  std::vector<std::string> sources;
  /// Whether failures are retried.
  bool production = false;
  bool continuous = false;
  /// A folder that Python imports from; may be empty.
  std::string python_root;
  Packages packages;
  /// The name under which the event log is published, if it is.
  std::optional<catalog::TableName> event_log;
  /// Of a Structured Streaming query, which is one flow into one sink: its checkpoint's folder. The
  /// catalog and the event log do not hear of it.
  std::string standalone_folder;
  /// Its `ingestion_definition`, or null.
  std::shared_ptr<const Setting> ingestion;
  /// What computes its rows; null for this process.
  std::shared_ptr<RemoteEngine> remote;
  /// Where it was loaded from, as a canonical path; empty for a deployment and the like.
  std::string folder;
  /// Whether its settings give its name. Else it is called after its folder.
  bool is_named = true;
};

/// What the user asked for.
struct ProjectRequest {
  /// A folder, a source file or a settings file. None means the working folder, or the nearest one
  /// above it that has a settings file.
  std::optional<std::string> path;
  std::string target;
  std::string pipeline;
  Options variables;
  /// These two win over the project's own.
  Options configuration;
  Options parameters;
  /// For the workspace paths in a pipeline's settings.
  std::vector<storage::Mount> mounts;
};

Project LoadProject(const ProjectRequest& request);

}  // namespace headrace::pipeline
