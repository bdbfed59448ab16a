#pragma once

#include "connectors/registry/client.h"
#include "dataflow/stream_source.h"
#include "features/fields.h"
#include "warehouse/warehouse.h"

// From a Stream's source and connection to its clients. Secrets are read here, at each start.
namespace headrace::features {

/// The Kafka source that a Stream's definition describes. It connects to nothing yet.
std::shared_ptr<const dataflow::StreamSource> OpenTopics(warehouse::Warehouse& warehouse,
                                                         const Fields& stream,
                                                         const Options& more = {});

/// Null unless the Stream takes its schemas from a registry.
std::shared_ptr<connectors::SchemaRegistry> OpenRegistry(warehouse::Warehouse& warehouse,
                                                         const Fields& stream);

/// `source`, which starts at `start` unless it is told where. With none it gives nothing.
kernel::SourcePtr StartingAt(std::shared_ptr<const dataflow::StreamSource> source,
                             std::optional<dataflow::Position> start);

}  // namespace headrace::features
