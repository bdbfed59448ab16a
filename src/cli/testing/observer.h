#pragma once

#include "cli/testing/row_diff.h"
#include "pipeline/definition.h"

namespace headrace::cli {

/// Takes what an update sends out of the pipeline, and what it counts. Read it between updates.
class Observer {
 public:
  struct Count {
    int64_t passed = 0;
    int64_t failed = 0;
  };

  /// Takes the place of the sinks and the hooks of `definition`, which it must outlive.
  void Attach(pipeline::Definition& definition);
  /// Forgets the last update.
  void Clear();

  /// By the sink's full name. Columns are those of all its flows.
  const std::map<std::string, Rows>& sinks() const { return sinks_; }
  /// By the full name of a dataset, and then by that of a rule.
  const std::map<std::string, std::map<std::string, Count>>& counts() const { return counts_; }

 private:
  class Sink;
  void OnEvent(const pipeline::Event& event);
  dataflow::SinkOpener Open(const std::string& sink, const Schema& columns);

  std::mutex mutex_;
  std::map<std::string, Rows> sinks_;
  std::map<std::string, std::map<std::string, Count>> counts_;
};

}  // namespace headrace::cli
