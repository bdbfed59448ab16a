#pragma once

#include <string>
#include <vector>

#include "pipeline/update/event.h"
#include "server/json.h"
#include "warehouse/warehouse.h"

namespace headrace::server {

/// An event, heard as it happens or read from the log, with its details parsed.
struct Entry {
  static Entry Of(const pipeline::Event& event);

  int64_t time_micros = 0;
  std::string type;
  std::string update_id;
  std::string flow;
  std::string dataset;
  /// For `stream_progress`, what EpochOf makes of its report.
  Json details;
  /// As FaultOf has it, or null.
  Json fault;
};

/// `error_class`, `message` and, where they are known, `hint`, `file`, `line` and `column`.
Json FaultOf(const Error& error);

/// The pipeline's logged events after that time, oldest first; of a long log, only the latest.
std::vector<Entry> ReadEntries(warehouse::Warehouse& warehouse, const std::string& pipeline,
                               int64_t after_micros);

}  // namespace headrace::server
