#include "kernel/duck/database.h"

#include <filesystem>

#include "base/uuid.h"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/main/extension_helper.hpp"
#include "kernel/duck/call.h"
#include "kernel/duck/files.h"
#include "kernel/duck/join_filters.h"
#include "kernel/duck/scan.h"

namespace headrace::kernel::duck {
namespace {

duckdb::DuckDB Start() {
  duckdb::DBConfig config;
  config.options.load_extensions = false;
  config.options.temporary_directory =
      std::filesystem::temp_directory_path() / (kSpillFolderPrefix + NewUuid());
  for (const char* name : {"autoinstall_known_extensions", "autoload_known_extensions",
                           "enable_external_file_cache"}) {
    config.SetOptionByName(name, duckdb::Value::BOOLEAN(false));
  }
  config.SetOptionByName("disable_database_invalidation", duckdb::Value::BOOLEAN(true));
  // The parser and the resolver bound the depth of a plan.
  config.SetOptionByName("max_expression_depth", duckdb::Value::UBIGINT(1'000'000));
  // This pass compares plans by their serialized form, which cannot show that ours are equal.
  config.options.disabled_optimizers.insert(duckdb::OptimizerType::COMMON_SUBPLAN);
  config.options.disabled_optimizers.insert(duckdb::OptimizerType::JOIN_FILTER_PUSHDOWN);
  duckdb::OptimizerExtension::Register(config, JoinFilterPass());  // It runs that pass itself.

  duckdb::DuckDB database(nullptr, &config);
  duckdb::ExtensionHelper::LoadExtension(database, "core_functions");
  duckdb::ExtensionLoader loader(*database.instance, "headrace");
  loader.RegisterFunction(CallFunction());
  loader.RegisterFunction(ScanFunction());
  database.instance->GetFileSystem().RegisterSubSystem(ReadingFileSystem());
  return database;
}

}  // namespace

duckdb::DuckDB& Database() {
  static duckdb::DuckDB database = Start();
  return database;
}

duckdb::ClientContext& SharedContext() {
  static duckdb::Connection connection(Database());
  return *connection.context;
}

}  // namespace headrace::kernel::duck
