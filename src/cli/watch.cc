#include "cli/watch.h"

#include "base/backoff.h"
#include "base/log.h"
#include "cli/interrupt.h"
#include "cli/run.h"
#include "cli/terminal.h"
#include "pipeline/forecast/forecast.h"
#include "pipeline/project/source_files.h"

namespace headrace::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Action = pipeline::DatasetForecast::Action;

/// Between looks at the code, and between looks at the data.
constexpr Clock::duration kCodePeriod = 100ms;
constexpr Clock::duration kDataPeriod = 500ms;
/// For sources that cannot tell whether they have more.
constexpr Clock::duration kBlindPeriod = 30s;
/// A look that is slow is followed by a rest this many times as long.
constexpr int kRestPerLook = 10;

/// Text that changes when a source, a settings file or a module beside them is saved.
std::string StampOfCode(const pipeline::ProjectRequest& request) {
  std::string stamp;
  try {
    const pipeline::Project project = pipeline::LoadProject(request);
    std::vector<std::string> files = pipeline::SourcesUnder(project.scope.Locate("."));
    files.insert(files.end(), project.sources.begin(), project.sources.end());
    for (const std::string& file : files) {
      stamp += fmt::format("{} {} {}\n", file, fs::file_size(file),
                           fs::last_write_time(file).time_since_epoch().count());
    }
    // Settings may come from several files, so it is what they say that counts.
    stamp += project.name + " " + project.scope.defaults.ToString() + "\n";
    for (const Options* options : {&project.scope.configuration, &project.scope.parameters}) {
      for (const auto& [key, value] : *options) stamp += fmt::format("{}={}\n", key, value);
    }
  } catch (...) {
    stamp = CurrentError().ToString();
  }
  return stamp;
}

class Watcher {
 public:
  Watcher(const CommonArguments& common, const RunArguments& arguments)
      : common_(common), arguments_(arguments), warehouse_(common.OpenWarehouse()) {}

  void Run() {
    std::optional<std::string> code;
    while (!interrupt_.token().stop_requested()) {
      const Clock::time_point start = Clock::now();
      const std::string stamp = StampOfCode(arguments_.project);
      const Clock::duration rest = std::max(kCodePeriod, kRestPerLook * (Clock::now() - start));
      const bool is_saved = std::exchange(code, stamp) != stamp;
      if (is_saved || (definition_ && start >= next_look_)) Step(is_saved, start);
      SleepFor(rest, interrupt_.token());
    }
  }

 private:
  void Step(bool is_saved, Clock::time_point start) {
    try {
      if (is_saved) {
        definition_.reset();
        definition_ = Load(common_, arguments_, *warehouse_);
      }
      if (!Look(is_saved, start)) return;
    } catch (...) {
      if (!ReportIfNew({CurrentError()}, is_saved)) return;
    }
    if (!interrupt_.token().stop_requested())
      fmt::print(stderr, "Watching for saved files and new data. Ctrl-C stops.\n");
  }

  /// Updates what is affected, if anything is. Returns whether it has printed.
  bool Look(bool is_saved, Clock::time_point start) {
    next_look_ = start + kDataPeriod;
    const pipeline::Forecast forecast = [&] {
      const WarningHandler quiet([](const std::string&) {});
      return Foresee(*warehouse_, *definition_, arguments_.selection);
    }();
    next_look_ = Clock::now() + std::max(kDataPeriod, kRestPerLook * (Clock::now() - start));
    if (is_saved) next_look_ = Clock::now() + kDataPeriod;
    if (!forecast.errors.empty()) return ReportIfNew(forecast.errors, is_saved);
    const bool was_faulty = !std::exchange(faults_, "").empty();

    pipeline::Selection selection{.keep_state = arguments_.selection.keep_state,
                                  .is_confirmed = arguments_.selection.is_confirmed};
    std::string news;
    bool has_view = false, is_blind = false;
    for (const pipeline::DatasetForecast& dataset : forecast.datasets) {
      if (dataset.action == Action::kUnchanged || dataset.action == Action::kExcluded ||
          dataset.action == Action::kRemoved) {
        continue;
      }
      has_view |= dataset.kind == "view";
      if (dataset.kind != "view") selection.refresh.push_back(dataset.name);
      news += dataset.news;
      is_blind |= dataset.is_blind;
    }
    // The same news again is that of a flow that has failed on it.
    const bool has_news = std::exchange(news_, news) != news && !news.empty();
    const bool is_due = is_blind && start - ran_ >= kBlindPeriod;
    if (!is_saved && !was_faulty && !has_news && !is_due) return false;
    if (selection.refresh.empty() && !has_view) {
      fmt::print(stderr, "{} is up to date\n", Printable(definition_->project.name));
      return true;
    }
    if (selection.refresh.empty()) selection = arguments_.selection;
    ShowUpdate(*warehouse_, *definition_, selection, start, interrupt_.token());
    ran_ = Clock::now();
    return true;
  }

  bool ReportIfNew(const std::vector<Error>& errors, bool is_saved) {
    std::string text;
    for (const Error& error : errors) text += error.ToString();
    if (std::exchange(faults_, text) == text && !is_saved) return false;
    ReportAll(errors);
    return true;
  }

  const CommonArguments& common_;
  const RunArguments& arguments_;
  const Interrupt interrupt_;
  std::unique_ptr<warehouse::Warehouse> warehouse_;
  std::optional<pipeline::Definition> definition_;
  std::string news_;
  std::string faults_;
  Clock::time_point next_look_;
  Clock::time_point ran_;
};

}  // namespace

int Watch(const CommonArguments& common, RunArguments arguments) {
  arguments.continuous = false;
  pipeline::LoadProject(arguments.project);  // A path that is wrong from the start is an error.
  Watcher(common, arguments).Run();
  return 0;
}

}  // namespace headrace::cli
