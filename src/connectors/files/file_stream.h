#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connectors/files/file_set.h"
#include "connectors/notifier.h"
#include "dataflow/stream_source.h"

namespace headrace::connectors {

/// Stores a schema that was inferred, and hands out the files not read by `position`.
std::unique_ptr<dataflow::StreamCursor> OpenFileStream(
    FileSetPtr set, const std::optional<dataflow::Position>& position, const std::string& folder,
    const std::shared_ptr<Notifier>& notifier);

}  // namespace headrace::connectors
