#include <numeric>

#include "base/vectors.h"
#include "functions/rebinding.h"
#include "incremental/cdc/settled_events.h"
#include "incremental/cdc/snapshot_series.h"
#include "pipeline/update/kept_events.h"
#include "spark/flows/flows.h"
#include "spark/flows/gates.h"
#include "spark/flows/key_versions.h"
#include "spark/flows/tables.h"
#include "spark/sql/calls.h"

namespace headrace::spark {
namespace {

using kernel::RelPtr;

const Field kArrivalColumn{kArrival, DataType::Array(TypeId::kLong)};

/// One epoch of an AUTO CDC flow, as pipeline/update/change_flow.cc runs it and on the same kept
/// events. In SQL an `op` is a incremental::ChangeOp: 0 an upsert, 1 a delete and 2 a truncation.
class Epoch {
 public:
  explicit Epoch(Work& work)
      : work_(work),
        flow_(work.run.flow),
        plan_(*flow_.As<pipeline::CdcFlow>()),
        layout_(plan_),
        names_(plan_, layout_),
        table_(flow_.target.log->Latest()),
        helpers_(work.run.engine(), *table_, flow_.target.generation) {
    OpenKeptEvents(flow_, table_, helpers_, work.run.stop);
    kept_ = helpers_.Find(incremental::kEvents);
    if (helpers_.Find(incremental::kSettled)) {
      throw Unsupported("AUTO CDC on Spark into a table whose rows a statement has changed")
          .Hint("run it without --on, or give the table a full refresh");
    }
  }

  bool Apply(RelPtr rows, const pipeline::Manifest& manifest) {
    if (plan_.snapshots) {
      const functions::Rebinding rebinding(BindForSpark);
      rows = plan_.snapshots->Next(helpers_, work_.run.stop);
      if (!rows) return false;
      Observe(work_, *rows);
    }
    std::string staged = Stage(rows);
    if (plan_.written.from_snapshot) staged = Difference(staged);
    const std::string truncation = Truncation(staged);
    const std::string fresh = Select({"*"}, staged, "WHERE op <> 2");
    const std::string has_lapsed = fmt::format(
        "coalesce(sequence <= {}, false) OR (op = 1 AND NOT is_new AND unix_micros(seen) < {})",
        truncation,
        ValueSql(pipeline::TombstonesSince(plan_, *table_, work_.context.query_time_micros),
                 TypeId::kLong));
    const std::string old = KeptEvents();
    Rows keys{
        UnionSql({Select(names_.keys, fresh), Select(names_.keys, old, "WHERE " + has_lapsed)}),
        names_.staged};
    keys.columns.resize(names_.keys.size());

    const std::string all =
        UnionSql({Select(Concat(FieldNames(names_.staged), {kArrival, "true AS is_new"}), fresh),
                  Matching("SEMI", old, names_.keys, keys.sql, names_.keys)});
    // Of two with one sequence, the later arrival wins.
    const std::string ranked =
        Select({"*", fmt::format("row_number() OVER (PARTITION BY {}, sequence ORDER BY is_new "
                                 "DESC, arrival DESC) AS rank",
                                 List(names_.keys))},
               all, fmt::format("WHERE NOT ({})", has_lapsed));
    const std::string versions =
        KeyVersions(Select({"*"}, ranked, "WHERE rank = 1"), plan_, names_);

    delta::Transaction transaction = Write(versions, keys);
    std::vector<size_t> key_columns(names_.keys.size());
    std::iota(key_columns.begin(), key_columns.end(), 0);
    helpers_.Apply(incremental::kEvents,
                   ReplaceKeys(work_, kept_, key_columns, keys,
                               {Select({"*"}, versions, "WHERE is_kept"), names_.kept}));
    helpers_.Save(transaction, work_.run.stop, /*compacts=*/false);
    work_.Commit(manifest, std::move(transaction));
    helpers_.CollectGarbage();
    return true;
  }

 private:
  std::string TargetColumn(const std::string& name) const {
    return ColumnsOf(*table_)[FindField(table_->metadata.schema, name).value()];
  }

  /// The keys, the sequence, the operation and the time of an event.
  Texts Heading(const Texts& values, const std::string& op) const {
    Texts items;
    for (const size_t key : plan_.key_columns) items.push_back(values[key]);
    return Concat(items,
                  {CastSql(work_.sql.Of(plan_.sequence), layout_.staged[layout_.sequence].type), op,
                   ValueSql(work_.context.query_time_micros, TypeId::kTimestamp)});
  }

  std::string Stage(RelPtr rows) {
    if (plan_.applies) rows = MakeFilter(rows, plan_.applies);
    const std::string op = work_.sql.Of(plan_.op);
    // Expectations are about rows of the table, and a delete gives it none.
    Job job = Gated(work_, work_.Of(rows, /*arrival=*/true), flow_.gate, op + " = 0");
    const Texts values = work_.sql.Of(incremental::EventLayout::PayloadOf(plan_));
    Texts items = Heading(values, op);
    const auto require = [&](const std::string& holds, std::string_view subclass,
                             const std::string& what) {
      job.Where(
          AssertSql(holds, fmt::format("AUTOCDC_MICROBATCH_VALIDATION.{}", subclass),
                    fmt::format("concat({}, {})", StringSql(what + " is NULL in the row "),
                                RowJson(FieldNames(plan_.source.schema), NamesOf(rows->output)))));
    };
    require(items[layout_.sequence] + " IS NOT NULL", "NULL_SEQUENCE", "the sequence");
    for (size_t i = 0; i < plan_.keys.size(); ++i)
      require(fmt::format("{} IS NOT NULL OR {} = 2", items[i], op), "NULL_KEY",
              fmt::format("the key `{}`", plan_.keys[i]));
    if (plan_.listed) items.push_back(work_.sql.Of(plan_.listed));
    const Schema columns = Concat(names_.staged, {kArrivalColumn});
    job.Select(Aliased(Concat(Concat(items, values), {kArrival}), FieldNames(columns)));
    const Saved staged = work_.Save(std::move(job), columns);
    Tally(work_, flow_.gate, staged);
    return staged.rows.sql;
  }

  /// The events that lead from the table's current rows to `snapshot`.
  std::string Difference(const std::string& snapshot) {
    const Texts& keys = names_.keys;
    const Answer repeated = work_.Ask(
        Select(keys, snapshot, fmt::format("GROUP BY {} HAVING count(1) > 1", List(keys))),
        {fmt::format("min({})", RowJson(plan_.keys, keys))});
    if (repeated.metrics[0]) {
      throw Error("APPLY_CHANGES_FROM_SNAPSHOT_ERROR.DUPLICATE_KEY_VIOLATION",
                  "the snapshot has several rows with the key {}", *repeated.metrics[0]);
    }
    Texts values, own_keys;
    for (const Field& field : plan_.payload) values.push_back(TargetColumn(field.name));
    for (const size_t key : plan_.key_columns) own_keys.push_back(values[key]);
    const std::string current = Select(
        {"*", Fingerprint(values) + " AS print"}, RowsOf(work_, table_).sql,
        plan_.rules.history ? "WHERE " + TargetColumn(incremental::kEndColumn) + " IS NULL" : "");
    const Schema columns = Concat(names_.staged, {kArrivalColumn});
    const std::string printed = Extended(snapshot, {Fingerprint(names_.values) + " AS print"});
    const std::string events = UnionSql(
        {Select(FieldNames(columns), Matching("ANTI", printed, {"print"}, current, {"print"})),
         Select(Concat(Concat(Heading(values, "1Y"), values), {"array(0L)"}),
                Matching("ANTI", current, own_keys, snapshot, keys))});
    return work_.Save(Rows{events, columns}).rows.sql;
  }

  /// The sequence up to which the table is truncated, or NULL.
  std::string Truncation(const std::string& staged) {
    const Field& field = layout_.kept[layout_.sequence];
    // The sequence's type may have widened.
    if (helpers_.Find(pipeline::kTruncation)) helpers_.Open(pipeline::kTruncation, {field});
    const Value before = helpers_.ValueOf(pipeline::kTruncation);
    if (!plan_.written.truncate_when) return ValueSql(before, field.type);
    const delta::SnapshotPtr helper = helpers_.Open(pipeline::kTruncation, {field});
    delta::Transaction replacement{helper};
    replacement.RemoveAll();
    const std::string last =
        fmt::format("greatest(max(sequence), {}) AS t0", ValueSql(before, field.type));
    replacement.actions.adds =
        WriteFiles(work_, {Select({last}, staged, "WHERE op = 2")}, *helper).files;
    helpers_.Apply(pipeline::kTruncation, replacement.actions);
    return ValueSql(helpers_.ValueOf(pipeline::kTruncation), field.type);
  }

  /// With the staged columns, `arrival` and `is_new`.
  std::string KeptEvents() {
    Texts values = ColumnsOf(*kept_);
    for (const Field& field : std::span(names_.staged).subspan(values.size()))
      values.push_back(ValueSql({}, field.type));
    return Select(Concat(Aliased(values, FieldNames(names_.staged)),
                         {"array(0L) AS arrival", "false AS is_new"}),
                  RowsOf(work_, kept_).sql);
  }

  /// Replaces those of the rows of `keys` that differ from their `versions`.
  delta::Transaction Write(const std::string& versions, const Rows& keys) {
    const std::vector<kernel::Column>& row = flow_.rules->input();
    Texts values = Numbered("row", plan_.payload.size()), stored, identity,
          own_identity = names_.keys;
    for (const Field& field : plan_.payload) stored.push_back(TargetColumn(field.name));
    for (const size_t key : plan_.key_columns) identity.push_back(stored[key]);
    const std::string touched =
        Matching("SEMI", RowsOf(work_, table_).sql, identity, keys.sql, names_.keys);
    if (plan_.rules.history) {
      values = Concat(values, {"starts", "ends"});
      stored = Concat(
          stored, {TargetColumn(incremental::kStartColumn), TargetColumn(incremental::kEndColumn)});
      identity.push_back(stored[stored.size() - 2]);
      own_identity.push_back(CastSql("starts", row.back().type));
    }
    Texts same;
    for (size_t i = 0; i < row.size(); ++i) {
      values[i] = CastSql(values[i], row[i].type);
      same.push_back(EqualSql(values[i], CastSql(stored[i], row[i].type), row[i].type));
    }
    // Without values, a kept event stands for the row that the table has.
    const std::string stays = plan_.rules.NeedsValues()
                                  ? "file IS NOT NULL AND " + JoinText(same, " AND ")
                                  : "NOT is_new";
    const Texts flags = {"file", "place",
                         "coalesce(is_row AND file IS NOT NULL, false) AS is_update", "is_row"};
    const Rows differences{
        Select(Concat(flags, Aliased(values, NamesOf(row))),
               Select({"*"}, versions, "WHERE is_row"),
               fmt::format("FULL JOIN ({}) ON {} WHERE NOT coalesce(is_row AND {}, false)", touched,
                           SameSql(own_identity, identity), stays)),
        Concat<Field>({{"file", TypeId::kInt},
                       {"place", TypeId::kLong},
                       {"is_update", TypeId::kBoolean},
                       {"is_row", TypeId::kBoolean}},
                      SchemaOf(row))};
    const Saved saved = work_.Save(differences, Removal::Metrics());
    const Removal removal(saved);
    const Job added{Select({"*"}, saved.rows.sql, "WHERE is_row"), {"count(1)"}};
    Rewritten rewritten = Rewrite(work_, table_, removal, Ruled(work_, added), "is_update");
    work_.run.tally.SetWritten(rewritten.Number(0));
    work_.run.tally.SetDeleted(removal.rows - removal.updated_rows);
    return std::move(rewritten.transaction);
  }

  Work& work_;
  const pipeline::Flow& flow_;
  const incremental::ChangePlan& plan_;
  incremental::EventLayout layout_;
  EventNames names_;
  delta::SnapshotPtr table_;
  incremental::HelperTables helpers_;
  delta::SnapshotPtr kept_;
};

}  // namespace

bool ApplyChanges(Work& work, RelPtr rows, const pipeline::Manifest& manifest) {
  // Each flow into the target builds on the events that the others have kept.
  const std::lock_guard lock(*work.run.flow.target.run.write_mutex);
  return Epoch(work).Apply(std::move(rows), manifest);
}

}  // namespace headrace::spark
