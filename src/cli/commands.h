#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pipeline/graph/graph.h"

// The commands, and what their arguments said. Each returns the exit status, or throws.
namespace headrace::cli {

inline constexpr int kExitFailed = 1;
inline constexpr int kExitUsage = 2;
inline constexpr int kExitInterrupted = 130;

struct PythonSupport;

/// What every command takes.
struct CommonArguments {
  /// Given `writable_folder`, nothing can be written outside that.
  std::unique_ptr<warehouse::Warehouse> OpenWarehouse(
      const std::string& writable_folder = "") const;
  /// If this program lacks it, the one that has it takes over, with the same command line.
  const PythonSupport& Python() const;
  /// The options that give another process of Headrace the same.
  std::vector<std::string> AsOptions() const;

  std::span<char*> command_line;
  const PythonSupport* python = nullptr;
  std::string warehouse;
  /// The path of `headrace.yml`; empty if there is none.
  std::optional<std::string> workspace_file;
  /// That file's.
  Options configuration;
  std::vector<storage::Mount> mounts;
  kernel::Engine::Limits limits;
};

struct RunArguments {
  pipeline::ProjectRequest project;
  pipeline::Selection selection;
  bool production = false;
  /// In place of the project's own setting.
  std::optional<bool> continuous;
  /// The Spark Connect server that is to compute the rows; empty for none.
  std::string remote;
};

enum class ResultFormat { kTable, kCsv, kJsonLines };

struct SqlArguments {
  std::optional<std::string> statements;
  std::optional<std::string> file;
  ResultFormat format = ResultFormat::kTable;
  Options configuration;
  /// What `:name` stands for.
  Options parameters;
};

struct ServeArguments {
  std::vector<std::string> paths;
  /// For each of `paths`.
  pipeline::ProjectRequest project;
  bool continuous = false;
  std::string host = "127.0.0.1";
  int port = 15002;
  std::optional<int> http_port;
  std::string tls_certificate;
  std::string tls_key;
  /// For tests: how far ahead the clock of backfills and schedules runs.
  int64_t clock_shift_seconds = 0;
  /// For tests, in place of that: the second since 1970 at which that clock starts.
  std::optional<int64_t> clock_start_second;
  /// If set, the server listens here instead, for the process that started it.
  std::string socket;
};

struct SecretArguments {
  std::string action;
  std::string scope;
  std::string key;
};

struct TokenArguments {
  std::string action;
  std::string name;
  int64_t days = 90;
};

int Init(const std::string& folder);
int Run(const CommonArguments& common, const RunArguments& arguments);
int DryRun(const CommonArguments& common, const RunArguments& arguments);
int Sql(const CommonArguments& common, const SqlArguments& arguments);
int Serve(const CommonArguments& common, const ServeArguments& arguments);
int Deploy(const CommonArguments& common, pipeline::ProjectRequest project, bool removes);
int RunPython(const CommonArguments& common, const std::vector<std::string>& script_and_arguments,
              const Options& parameters);
/// Returns the command that runs a script, but for its path, and sets the variable that it needs.
std::vector<std::string> ScriptCommand(const CommonArguments& common);
int Secret(const CommonArguments& common, const SecretArguments& arguments);
int Token(const CommonArguments& common, const TokenArguments& arguments);

/// Writes `error` to standard error, and returns the exit status that it calls for.
int Report(const Error& error);

}  // namespace headrace::cli
