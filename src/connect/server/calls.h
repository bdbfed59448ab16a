#pragma once

#include "connect/server/client_session.h"
#include "connect/server/execution.h"

// What a client can ask of its session.
namespace headrace::connect {

/// The version of Spark whose answers Headrace gives.
inline constexpr std::string_view kSparkVersion = "4.2.0";

void AnswerAnalysis(Request& request, const Message& question, const Draft& response);
void AnswerConfig(Request& request, const Message& operation, const Draft& response);
Rows AnswerCatalogCall(Request& request, const Message& call);
/// Those catalog calls that are about one table. nullopt for the others.
std::optional<Rows> AnswerTableCall(Request& request, std::string_view kind, const Message& call);
Rows AnswerUtilityCall(Request& request, const Message& extension);
/// `name` is a method of dbutils.fs.
Rows AnswerFileCall(Request& request, const std::string& name,
                    const std::vector<std::string>& args);

void ExecuteRelation(Request& request, const Message& relation, const Reply& reply);
void ExecuteCommand(Request& request, const Message& command, const Reply& reply);
/// What Spark's own pipeline runner sends.
void ExecutePipelineCommand(Request& request, const Message& command, const Reply& reply);

/// DataFrame.write, writeTo and mergeInto.
void Write(Request& request, const Message& write, const sql::QueryPtr& rows);
void WriteTo(Request& request, const Message& write, const sql::QueryPtr& rows);
void MergeInto(Request& request, const Message& merge);

/// writeStream.start, the calls of a StreamingQuery, those of spark.streams, and its listeners.
void StartStream(Request& request, const Message& start, const Reply& reply);
void AnswerStreamCommand(Request& request, const Message& command, const Draft& out);
void AnswerStreamsCommand(Request& request, const Message& command, const Draft& out);
void ListenToStreams(Request& request, const Message& command, const Reply& reply);

/// Whether a table or a view, temporary or not, has the name.
bool Exists(Request& request, const sql::Name& name);

}  // namespace headrace::connect
