#pragma once

#include "warehouse/environment.h"

// SHOW STREAMS and DESCRIBE STREAM, over what the layer `streams` has stored.
namespace headrace::warehouse {

/// Where the host of a Stream keeps `records`, `cpu_seconds` and `error`, as JSON.
std::string StreamUsagePath(const Warehouse& warehouse, const std::string& pipeline);

/// Null unless the request is for `show_streams` or `describe_stream`.
kernel::SourcePtr ListStreams(const WarehouseEnvironment& environment,
                              const plan::TableFunctionRequest& request);

/// Throws if a managed Stream fills the table. `change` is like "drop".
void RefuseUnderStream(Warehouse& warehouse, const catalog::Relation& table,
                       std::string_view change);
/// The same for any table that lies at `path`, within it or around it.
void RefuseUnderStream(Warehouse& warehouse, const std::string& path, std::string_view change);

}  // namespace headrace::warehouse
