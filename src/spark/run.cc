#include "spark/run.h"

#include <nlohmann/json.hpp>

#include "spark/engine.h"
#include "spark/flows/flows.h"
#include "spark/flows/gates.h"

namespace headrace::spark {
namespace {

using dataflow::StreamState;
using pipeline::Manifest;

/// The version of the columns that flows/state.cc stores.
constexpr const char* kLayoutTrait = "layout";
constexpr const char* kLayout = "1";

/// Without the figures that only Headrace's own operators gather.
std::string ProgressJson(dataflow::EpochReport report, const std::string& sink, int64_t rows) {
  report.written_micros = report.end_micros;
  auto json = nlohmann::ordered_json::parse(report.ToJson(sink, rows));
  const auto forget_input = [](nlohmann::ordered_json& object) {
    for (const char* key : {"numInputRows", "inputRowsPerSecond", "processedRowsPerSecond"})
      object.erase(key);
  };
  forget_input(json);
  for (auto& source : json["sources"]) forget_input(source);
  for (const char* key : {"min", "avg"}) json["eventTime"].erase(key);
  for (auto& op : json["stateOperators"]) op = {{"operatorName", op["operatorName"]}};
  return json.dump();
}

class Run final : public pipeline::RemoteRun {
 public:
  Run(Cluster& cluster, pipeline::FlowRun& run) : cluster_(cluster), run_(run) {}

  bool RunNextEpoch(bool look) override {
    if (!epochs_) Start();
    std::optional<kernel::RunContext> context = epochs_->Next(look);
    if (!context) return false;
    epochs_->HandOver(*context);
    const dataflow::StreamPlan& plan = epochs_->plan();
    std::optional<StreamState> end;
    Perform(*context, [&](Work& work) {
      std::vector<std::vector<Saved>> states;
      for (const auto& stage : plan.stages)
        states.push_back(RunStage(work, stage, state_[states.size()]));
      Observe(work, *plan.root);
      if (!end) end = epochs_->Save();
      Manifest manifest{*end};
      for (size_t i = 0; i < states.size(); ++i)
        Record(work, states[i], manifest.stream.operators[i]);
      Write(work, plan.root, manifest);
    });
    const Manifest& last = *run_.checkpoint.last();
    const auto details = nlohmann::json::parse(last.event.details);
    const int64_t rows =
        details.value("/flow_progress/metrics/num_output_rows"_json_pointer, int64_t{0});
    run_.events.Add(StreamProgressEvent(
        run_.flow, ProgressJson(epochs_->Report(), run_.flow.target.label, rows)));
    GoOnFrom(last.stream);
    return true;
  }

  void RunBatch() override {
    const kernel::RelPtr& query = run_.flow.query.rel;
    const bool is_series =
        run_.flow.As<pipeline::CdcFlow>() && run_.flow.As<pipeline::CdcFlow>()->snapshots;
    for (bool more = true; more;) {
      Perform(kernel::RunContext::For(*query, run_.stop), [&](Work& work) {
        if (!is_series) Observe(work, *query);
        more = Write(work, query, {}) && is_series;
      });
    }
  }

  void Recompute(const View& view, const delta::Actions& redefinition) override {
    Perform({view.inputs.now_micros},
            [&](Work& work) { spark::Recompute(work, view, redefinition); });
  }

  void Increment(const View& view,
                 const std::function<void(incremental::Technique)>& chosen) override {
    Perform({view.inputs.now_micros}, [&](Work& work) { spark::Increment(work, view, chosen); });
  }

 private:
  /// Headrace's own operators only keep the watermark, and must not take Spark's files for theirs.
  void Start() {
    StreamState start = run_.StartOfStream();
    GoOnFrom(start);
    for (StreamState::Operator& op : start.operators) {
      if (op.traits[kLayoutTrait] != kLayout)
        throw Error(pipeline::kCheckpointUnreadable,
                    "the state is from a later version of Headrace");
      op.files.clear();
    }
    epochs_.emplace(run_.StreamSetup(), std::move(start));
    state_.resize(epochs_->plan().stages.size());
  }

  /// Also removes the state of earlier epochs, and what attempts that failed have left.
  void GoOnFrom(const StreamState& state) {
    const std::string folder = Work::FolderOf(run_);
    std::set<std::string> needed;
    state_.clear();
    for (const StreamState::Operator& op : state.operators) {
      for (const std::string& file : state_.emplace_back(op.files))
        needed.insert(folder + "/" + file.substr(file.find(' ') + 1));
    }
    try {
      incremental::RemoveOthers(run_.engine().files(), folder, needed);
    } catch (const Error&) {  // A job whose connection was lost may be writing there still.
    }
  }

  /// Each file is listed after the number of the operator's input that it is of.
  static void Record(Work& work, const std::vector<Saved>& state, StreamState::Operator& op) {
    op.traits[pipeline::kEngineTrait] = kEngineName;
    op.traits[kLayoutTrait] = kLayout;
    op.files.clear();
    for (size_t part = 0; part < state.size(); ++part) {
      work.Keep(state[part]);
      for (const WrittenFile& file : state[part].files)
        op.files.push_back(fmt::format("{} {}", part, file.relative));
    }
  }

  static bool Write(Work& work, const kernel::RelPtr& rows, const Manifest& manifest) {
    const pipeline::Flow& flow = work.run.flow;
    if (flow.As<pipeline::CdcFlow>()) return ApplyChanges(work, rows, manifest);
    flow.As<pipeline::ReplaceFlow>() ? Replace(work, rows, manifest) : Append(work, rows, manifest);
    return true;
  }

  /// Starts again if Spark meets fields that turn out to change no schema.
  void Perform(const kernel::RunContext& context, const std::function<void(Work&)>& act) {
    for (Inputs::Checked checked;; run_.tally.Discard()) {
      Work work(cluster_, run_, context, checked);
      try {
        return act(work);
      } catch (const Error& error) {
        if (!error.Is(kNewFields)) throw;
        work.inputs.MeetNewFields(error);
      }
    }
  }

  Cluster& cluster_;
  pipeline::FlowRun& run_;
  std::optional<dataflow::EpochRun> epochs_;
  std::vector<Texts> state_;  // The files of each stage.
};

}  // namespace

std::unique_ptr<pipeline::RemoteRun> StartRun(Cluster& cluster, pipeline::FlowRun& run) {
  return std::make_unique<Run>(cluster, run);
}

}  // namespace headrace::spark
