#pragma once

#include "kernel/query.h"
#include "pipeline/update/update.h"
#include "session/session.h"
#include "sql/script.h"
#include "support/memory_file_system.h"
#include "support/tables.h"

namespace headrace::testing {

/// A warehouse in memory, as one process sees it.
class Sandbox {
 public:
  explicit Sandbox(
      const std::shared_ptr<MemoryFileSystem>& files = std::make_shared<MemoryFileSystem>(),
      size_t threads = 2)
      : warehouse_(files, "/warehouse", {}, {.threads = threads}) {}

  /// The errors of one update, as text.
  std::string Update(const std::string& source, const pipeline::Selection& selection = {},
                     bool production = false) {
    pipeline::Definition definition{{.name = "test", .production = production}};
    definition.project.scope.configuration.Set(
        "spark.sql.pipelines.execution.watchdog.minRetryTime", "0");
    AddSqlSource(definition, source, "pipeline.sql");
    pipeline::Progress progress;
    std::string text;
    for (const Error& error : RunUpdate(warehouse_, definition, selection, progress))
      text += error.ToString() + "\n";
    return text;
  }

  /// The sorted rows of the last statement.
  Rows Sql(const std::string& statements) {
    session::Session session(warehouse_, {});
    sql::Script script(statements, "");
    Rows rows;
    while (const auto statement = script.Next({})) {
      const auto result = session.Execute(*statement);
      rows = result ? kernel::Collect(warehouse_.engine(), result->rel) : Rows();
    }
    return Sorted(std::move(rows));
  }

 private:
  warehouse::Warehouse warehouse_;
};

}  // namespace headrace::testing
