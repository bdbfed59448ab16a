#pragma once

#include "server/calls/call.h"
#include "server/json.h"

// The calls that answer with JSON.
namespace headrace::server {

// pipeline_calls.cc
/// The name of the pipeline whose id is in the path. Throws unless the caller has the privilege.
std::string PipelineOf(const Call& call, const char* privilege = "VIEW");
Json ListPipelines(const Call& call);
Json GetPipeline(const Call& call);
Json StartUpdate(const Call& call);
Json StopPipeline(const Call& call);
Json ListUpdates(const Call& call);
Json GetUpdate(const Call& call);

// graph_calls.cc
Json GetGraph(const Call& call);
Json GetDataset(const Call& call);

// sql_call.cc
Json OpenSqlSession(const Call& call);
Json RunSql(const Call& call);

// catalog_calls.cc
Json ListCatalogs(const Call& call);
Json GetCatalog(const Call& call);
Json ListSchemas(const Call& call);
Json GetSchema(const Call& call);
Json ListTables(const Call& call);
Json GetTable(const Call& call);
Json ListVolumes(const Call& call);
Json GetVolume(const Call& call);
Json GetTableCredentials(const Call& call);

}  // namespace headrace::server
