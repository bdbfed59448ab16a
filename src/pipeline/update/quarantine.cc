#include "pipeline/update/quarantine.h"

#include <numeric>

#include "delta/scan.h"
#include "functions/cast.h"
#include "incremental/changes/plans.h"
#include "kernel/parquet_reader.h"

namespace headrace::pipeline {
namespace {

using kernel::Column;
using kernel::ExprPtr;
using kernel::Op;
using warehouse::Assign;
using warehouse::KeptBy;
using warehouse::Matching;
using warehouse::OnlyWhere;

ExprPtr Boolean(bool value) { return kernel::MakeLiteral(value, TypeId::kBoolean); }

/// The names of the rules whose verdict is not true.
ExprPtr BrokenRules(const std::vector<sql::Expectation>& rules, std::span<const Column> verdicts) {
  const auto body = [rules](std::span<const kernel::ColumnView> columns, size_t rows,
                            kernel::ColumnWriter& out) {
    for (size_t row = 0; row < rows; ++row) {
      const size_t first = out.element_count();
      for (size_t i = 0; i < rules.size(); ++i) {
        if (!columns[i].IsNull(row) && columns[i].Get<bool>(row)) continue;
        const size_t element = out.AddElements(1);
        out.child(0).SetString(element, rules[i].name);
      }
      out.Set(row, kernel::ListEntry{first, out.element_count() - first});
    }
  };
  return kernel::MakeCall({"broken_rules"}, body, DataType::Array(TypeId::kString), false,
                          RefsOf(verdicts));
}

/// Gives each batch to `side`, and then to `main`.
class Fork final : public kernel::BatchSink {
 public:
  Fork(std::vector<DataType> types, dataflow::SinkPtr side, dataflow::SinkPtr main)
      : shared_(std::move(types)), side_(std::move(side)), main_(std::move(main)) {}

  void Push(kernel::Batch& batch) override {
    shared_.Reset();
    for (size_t i = 0; i < batch.columns(); ++i) shared_.Share(i, batch, i);
    shared_.SetRows(batch.rows());
    side_->Push(shared_);
    main_->Push(batch);
  }

  void Finish() override {
    side_->Finish();
    main_->Finish();
  }

 private:
  kernel::Batch shared_;
  dataflow::SinkPtr side_;
  dataflow::SinkPtr main_;
};

}  // namespace

Quarantine::Quarantine(const Flow& flow, const delta::Snapshot& target)
    : flow_(flow),
      settings_(Settings::From(flow.definition.scope.configuration)),
      log_(flow.target.log->engine(), target, flow.NameInTable()) {}

kernel::SinkFactory Quarantine::Gate(int64_t time_micros, const ExprPtr& judged,
                                     const kernel::SinkFactory& sinks) {
  files_.reset();
  next_ = log_.Draft(flow_.query.schema, !flow_.ReplacesAllRows() && !flow_.target.refresh.replays);
  files_.emplace(flow_.target.log->engine(), next_);
  if (!flow_.gate) return sinks;

  // Each rule is evaluated once, into a column that both the gate and the diversion read.
  const std::vector<Column>& input = flow_.query.rel->output;
  std::vector<Column> columns = input;
  std::vector<ExprPtr> values = RefsOf(input), gate_args = flow_.gate->args;
  for (size_t i = 0; i < flow_.target.definition.table.expectations.size(); ++i) {
    values.push_back(OnlyWhere(judged, gate_args[i]));
    gate_args[i] = columns.emplace_back(Column::For(*values.back())).Ref();
  }
  const ExprPtr gate = OnlyWhere(judged, WithArgs(*flow_.gate, std::move(gate_args)));
  const kernel::SinkFactory dropped =
      dataflow::Through(Diversion(columns, time_micros), files_->Sinks());
  const kernel::SinkFactory kept =
      dataflow::Through({dataflow::FilterStep(columns, gate, time_micros),
                         dataflow::ProjectStep(columns, RefsOf(input), time_micros)},
                        sinks);
  return dataflow::Through({dataflow::ProjectStep(input, values, time_micros)},
                           [=, types = ColumnTypes(columns)](size_t part) {
                             return std::make_unique<Fork>(types, dropped(part), kept(part));
                           });
}

std::vector<dataflow::Step> Quarantine::Diversion(const std::vector<Column>& columns,
                                                  int64_t time_micros) const {
  const std::vector<sql::Expectation>& rules = flow_.target.definition.table.expectations;
  const std::span verdicts = std::span(columns).last(rules.size());
  const ExprPtr kept = KeptBy(*WithArgs(*flow_.gate, RefsOf(verdicts)));
  const ExprPtr is_dropped = MakeTest(
      Op::kNot, {MakeExpr(Op::kCoalesce, TypeId::kBoolean, false, {kept, Boolean(false)})});
  std::vector<ExprPtr> stored;
  for (const Field& field : next_.metadata.schema) {
    const std::optional<size_t> at = FindField(flow_.query.schema, field.name);
    stored.push_back(at ? Assign(columns[*at].Ref(), field, Matching::kByName, settings_)
                        : kernel::MakeLiteral({}, field.type));
  }
  stored.back() = BrokenRules(rules, verdicts);
  return {dataflow::FilterStep(columns, is_dropped, time_micros),
          dataflow::ProjectStep(columns, stored, time_micros)};
}

void Quarantine::Release(const kernel::RunContext& context,
                         const kernel::SinkFactory& sinks) const {
  const auto held = std::make_shared<delta::Snapshot>(*log_.held());
  Schema read;
  std::vector<Column> columns;
  std::vector<ExprPtr> values;
  for (const Field& field : flow_.query.schema) {
    const std::optional<size_t> at = FindField(held->metadata.schema, field.name);
    const DataType wanted = AsNullable(field.type);
    const DataType stored = at ? held->metadata.schema[*at].type : wanted;
    read.push_back({field.name, kernel::ParquetReadsAs(stored, wanted) ? wanted : stored});
    const ExprPtr value = columns.emplace_back(Column::New(read.back().type, true)).Ref();
    values.push_back(wanted.IsNested()
                         ? Assign(value, {field.name, wanted}, Matching::kByName, settings_)
                         : Cast(value, wanted, functions::CastMode::kExplicit, settings_));
  }
  held->metadata.schema = read;
  delta::Files files = held->files;
  std::ranges::stable_sort(files, {}, [](const delta::FilePtr& file) { return file->time_millis; });
  std::vector<size_t> all(read.size());
  std::iota(all.begin(), all.end(), 0);
  const kernel::Engine& engine = flow_.target.log->engine();
  const dataflow::Step cast = dataflow::ProjectStep(columns, values, context.query_time_micros);
  CopyRows(engine, *delta::ScanFiles(engine, held, delta::WholeFiles(files), {read}), all,
           dataflow::Through({cast}, sinks), context.stop);
}

void Quarantine::Seal(delta::Transaction& target) {
  headrace::Check(files_.has_value(), "a commit's rows have passed the gate");
  next_.files = next_.files.With({}, files_->Take());
  files_.reset();
  log_.Save(std::move(next_), target);
}

}  // namespace headrace::pipeline
