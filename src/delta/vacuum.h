#pragma once

#include <string>
#include <vector>

#include "delta/log.h"

namespace headrace::delta {

/// The files in a table's folder that no version of the last `retention_millis` needs. One that the
/// log has never named may be a running writer's, and is listed only once it is seven days old too.
std::vector<std::string> UnneededFiles(Log& log, int64_t retention_millis);

/// Takes out of `paths` the files that a reader at `version` still needs: those that it or a later
/// commit names. One that is further behind than the log's retention keeps none.
void SpareFilesOfCommits(Log& log, int64_t version, std::vector<std::string>& paths);

/// Whether the file has a name that Delta's writers give, with a UUID in it.
bool IsNamedAsData(const std::string& path);

/// Removes the log's files that are past its retention and before a checkpoint.
void CleanLog(const Log& log, const Metadata& table);

}  // namespace headrace::delta
