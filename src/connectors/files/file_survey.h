#pragma once

#include "connectors/files/file_set.h"
#include "dataflow/survey.h"

// What a source of files tells without reading them. A stream answers so as a dataflow::Surveyable.
namespace headrace::connectors {

/// In a stream's position, true once it has read a file again that had changed.
inline constexpr const char* kOverwritten = "overwritten";

dataflow::Outlook FilesAhead(const FileSet& set, const std::optional<dataflow::Position>& position,
                             const std::string& folder);
std::string FilesLost(const FileSet& set, const dataflow::Position& position,
                      const std::string& folder);

/// Throws if a process of this machine has one of the files open for writing.
void RefuseOpenFiles(const FileSet& set);

}  // namespace headrace::connectors
