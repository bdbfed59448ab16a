#pragma once

#include "connectors/files/file_set.h"
#include "connectors/files/file_stamp.h"
#include "dataflow/survey.h"

// What a source of files tells without reading them. A stream answers so as a
// dataflow::ReportsBacklog.
namespace headrace::connectors {

/// In a stream's position, true once it has a new stamp for a file that may have changed.
inline constexpr const char* kOverwritten = "overwritten";

dataflow::Backlog FilesAhead(const FileSet& set, const std::optional<dataflow::Position>& position,
                             const std::string& folder);
std::string FilesLost(const FileSet& set, const dataflow::Position& position,
                      const std::string& folder);

/// Why the rest of a file that was read unfinished cannot be read, or empty.
std::string WhyNotResumed(const FileSet& set, const ListedFile& file, const FileStamp& stamp);

/// Throws if a process of this machine has one of the files open for writing.
void RefuseOpenFiles(const FileSet& set);

}  // namespace headrace::connectors
