#pragma once

#include "connectors/kafka/source_options.h"
#include "dataflow/survey.h"

// What a stream of topics answers as a dataflow::ReportsBacklog.
namespace headrace::connectors::kafka {

dataflow::Backlog RecordsAhead(const std::shared_ptr<const SourceOptions>& options,
                               const std::optional<dataflow::Position>& position);
std::string RecordsLost(const std::shared_ptr<const SourceOptions>& options,
                        const dataflow::Position& position);

}  // namespace headrace::connectors::kafka
