#include "cli/plan.h"

#include <nlohmann/json.hpp>

#include "base/counts.h"
#include "base/log.h"
#include "cli/run.h"
#include "cli/terminal.h"
#include "pipeline/forecast/forecast.h"

namespace headrace::cli {
namespace {

using pipeline::DatasetForecast;
using Action = DatasetForecast::Action;
using Json = nlohmann::ordered_json;

struct ActionNames {
  const char* key;
  const char* words;
};

ActionNames NamesOf(Action action) {
  constexpr ActionNames kNames[] = {{"unchanged", "unchanged"},
                                    {"incremental", "refreshes incrementally"},
                                    {"recompute", "recomputes"},
                                    {"evolve", "evolves in place"},
                                    {"new", "new"},
                                    {"full_refresh", "gets a full refresh"},
                                    {"needs_full_refresh", "needs a full refresh"},
                                    {"excluded", "excluded"},
                                    {"unknown", "not known yet"},
                                    {"removed", "no longer in the code"}};
  return kNames[static_cast<size_t>(action)];
}

std::string SizeText(int64_t bytes) {
  if (bytes < 1024) return CountText(bytes, "byte");
  auto size = static_cast<double>(bytes) / 1024;
  const char* unit = "KMGTP";
  for (; size >= 1024 && unit[1]; ++unit) size /= 1024;
  return fmt::format("{:.1f} {}B", size, *unit);
}

std::string ReadingText(const DatasetForecast::Reading& reading) {
  std::vector<std::string> amounts;
  if (!reading.amount.empty()) amounts.push_back(reading.amount);
  if (reading.amount.empty() && reading.rows) amounts.push_back(CountText(*reading.rows, "row"));
  if (reading.bytes) amounts.push_back(SizeText(*reading.bytes));
  return fmt::format("reads {}{}{}", reading.source, amounts.empty() ? "" : ": ",
                     JoinText(amounts, ", "));
}

void PrintText(const pipeline::Forecast& forecast) {
  const auto cells = [](const DatasetForecast& dataset) {
    return Columns::Cells{Printable(dataset.name), dataset.kind, NamesOf(dataset.action).words};
  };
  const auto detail = [](std::string_view lead, const std::string& text) {
    fmt::print("    {}{}\n", lead, Printable(text));
  };
  Columns columns({false, false, false});
  for (const DatasetForecast& dataset : forecast.datasets) columns.Measure(cells(dataset));
  for (const DatasetForecast& dataset : forecast.datasets) {
    fmt::print("{}\n", columns.Line(cells(dataset)));
    for (const std::string& reason : dataset.reasons) detail("", reason);
    for (const auto& reading : dataset.reads) detail("", ReadingText(reading));
    for (const std::string& warning : dataset.warnings) detail("warning: ", warning);
    if (dataset.needs_confirmation) detail("", "`run` asks before it goes on");
    if (dataset.can_keep_state) detail("", "with --keep-state it evolves in place instead:");
    for (const std::string& fate : dataset.state)
      detail(dataset.can_keep_state ? "    " : "", fate);
  }
}

Json OrNull(const std::optional<int64_t>& number) { return number ? Json(*number) : Json(); }

void PrintJson(const pipeline::Forecast& forecast, const std::string& name) {
  Json datasets = Json::array();
  for (const DatasetForecast& dataset : forecast.datasets) {
    Json reads = Json::array();
    for (const auto& [source, amount, rows, bytes] : dataset.reads)
      reads.push_back({{"source", source}, {"rows", OrNull(rows)}, {"bytes", OrNull(bytes)}});
    datasets.push_back({{"name", dataset.name},
                        {"kind", dataset.kind},
                        {"action", NamesOf(dataset.action).key},
                        {"reasons", dataset.reasons},
                        {"reads", reads},
                        {"can_keep_state", dataset.can_keep_state},
                        {"needs_confirmation", dataset.needs_confirmation},
                        {"state", dataset.state},
                        {"warnings", dataset.warnings}});
  }
  const Json plan = {{"pipeline", name}, {"datasets", datasets}};
  fmt::print("{}\n", plan.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace

int Plan(const CommonArguments& common, const RunArguments& arguments, bool as_json) {
  const auto warehouse = common.OpenWarehouse();
  const pipeline::Definition definition =
      Load(common, arguments, *warehouse, /*is_read_only=*/true);
  std::set<std::string> told;  // The pipeline may be resolved more than once.
  const WarningHandler once([&](const std::string& message) {
    if (told.insert(message).second) fmt::print(stderr, "warning: {}\n", Printable(message));
  });
  const pipeline::Forecast forecast = Foresee(*warehouse, definition, arguments.selection);
  if (!forecast.datasets.empty())
    as_json ? PrintJson(forecast, definition.project.name) : PrintText(forecast);
  std::fflush(stdout);
  return ReportAll(forecast.errors);
}

}  // namespace headrace::cli
