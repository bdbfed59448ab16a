#pragma once

#include "pipeline/project/project.h"

// Which pipeline a project is. One that has no name of its own is called after its folder, and the
// catalog records where each pipeline's project lies, to tell two folders of one name apart and to
// know a project again that has moved.
namespace headrace::pipeline {

/// Gives a project that has no name of its own the one that it has in `warehouse`. It writes
/// nothing.
void Identify(Project& project, warehouse::Warehouse& warehouse);

/// Records where the project lies, if it was loaded from a folder.
void RecordProject(const Project& project, const warehouse::Warehouse& warehouse,
                   catalog::NamesEditor& names);

}  // namespace headrace::pipeline
