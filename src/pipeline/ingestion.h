#pragma once

#include "pipeline/definition.h"

namespace headrace::pipeline {

/// Adds a streaming table and an AUTO CDC flow for each table that the project's
/// `ingestion_definition` names, if it has one. It asks the source for its tables and their keys.
void AddIngestion(Definition& definition, warehouse::Warehouse& warehouse);

}  // namespace headrace::pipeline
