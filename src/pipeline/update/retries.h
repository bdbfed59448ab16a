#pragma once

#include <stop_token>

#include "pipeline/project/project.h"

namespace headrace::pipeline {

/// Whether the same work may succeed later with no change by the user.
bool IsTransient(const Error& error);

/// When a failure is tried again. In development mode only an outage is.
class Retries {
 public:
  explicit Retries(const Project& project);

  /// Each says whether to try again after the given number of failures, and if so waits first.
  bool Flow(const Error& error, int failures, const std::stop_token& stop) const;
  /// For a continuous flow that has been running: in either mode, it outlasts a fault that may
  /// pass.
  bool Outage(const Error& error, int failures, const std::stop_token& stop) const;
  bool Update(const std::vector<Error>& errors, int failures, const std::stop_token& stop) const;

 private:
  int64_t flow_retries_;
  int64_t update_retries_;
  int64_t first_wait_seconds_;
};

}  // namespace headrace::pipeline
