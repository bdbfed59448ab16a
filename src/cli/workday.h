#pragma once

#include "cli/commands.h"

// The commands around `run`, and what they share with it.
namespace headrace::cli {

struct TestArguments {
  /// Only the tests whose names hold this.
  std::string filter;
  /// If set, steps come on standard input, from the pytest plug-in, for the tests in this file.
  std::string driver;
};

int Plan(const CommonArguments& common, const RunArguments& arguments, bool as_json);
int Replay(const CommonArguments& common, RunArguments arguments, const std::string& table);
int Watch(const CommonArguments& common, RunArguments arguments);
int Test(const CommonArguments& common, const RunArguments& run, const TestArguments& arguments);

/// For a command that picks its own tables: whether the options try to, which it then says.
bool ChoosesRefresh(const RunArguments& arguments, std::string_view command);

pipeline::Definition Load(const CommonArguments& common, const RunArguments& arguments,
                          pipeline::Warehouse& warehouse, bool is_read_only = false);
/// Returns the exit status that the worst calls for.
int ReportAll(const std::vector<Error>& errors);

/// Makes one update and shows it, with the time since `start`. Returns the exit status.
int ShowUpdate(pipeline::Warehouse& warehouse, const pipeline::Definition& definition,
               const pipeline::Selection& selection, std::chrono::steady_clock::time_point start,
               const std::stop_token& stop);

}  // namespace headrace::cli
