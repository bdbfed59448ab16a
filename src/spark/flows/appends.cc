#include "base/vectors.h"
#include "delta/identities.h"
#include "incremental/changes/plans.h"
#include "spark/flows/flows.h"
#include "spark/flows/gates.h"
#include "spark/flows/tables.h"

namespace headrace::spark {
namespace {

Job NewRows(Work& work, const kernel::RelPtr& rows) {
  return Ruled(work, Gated(work, work.Of(rows), work.run.flow.gate));
}

/// The rows that leave and those that come, when only the highest sequence of each key stays.
std::pair<std::string, std::string> BySequence(Work& work, const std::string& stored,
                                               const std::string& incoming, const Texts& keys) {
  if (work.Ask(incoming, {"count_if(sequence IS NULL)"}).Number(0) > 0)
    throw Error("AUTOCDC_MICROBATCH_VALIDATION.NULL_SEQUENCE", "the sequence of a row is NULL");
  const std::string touched = Matching("SEMI", stored, keys, incoming, keys);
  const Texts ranked = Concat(keys, {"sequence"});
  const std::string tops = Select(Concat(keys, {"max(sequence) AS sequence"}),
                                  UnionSql({Select(ranked, touched), Select(ranked, incoming)}),
                                  "GROUP BY " + List(keys));
  return {Matching("ANTI", touched, ranked, tops, ranked),
          Matching("SEMI", incoming, ranked, tops, ranked)};
}

}  // namespace

void Append(Work& work, const kernel::RelPtr& rows, const pipeline::Manifest& manifest) {
  const pipeline::Flow& flow = work.run.flow;
  const delta::SnapshotPtr table =
      flow.As<pipeline::OverwriteFlow>() ? flow.target.log->Latest() : work.run.checkpoint.table();
  if (delta::WithoutMarks(table->metadata.schema) !=
      delta::WithoutMarks(flow.target.plan.table.metadata.schema))
    throw Error(delta::kConflict, "another writer changed the columns of {}", flow.target.label);
  const NewFiles made = WriteFiles(work, NewRows(work, rows), *table);
  work.run.tally.SetWritten(Tally(work, flow.gate, made));
  delta::Transaction transaction{table, flow.definition.once ? "WRITE" : "STREAMING UPDATE"};
  if (flow.As<pipeline::OverwriteFlow>()) transaction.RemoveAll();
  transaction.actions.adds = made.files;
  work.Commit(manifest, std::move(transaction));
}

void Replace(Work& work, const kernel::RelPtr& rows, const pipeline::Manifest& manifest) {
  const pipeline::Flow& flow = work.run.flow;
  const pipeline::ReplaceFlow& rule = *flow.As<pipeline::ReplaceFlow>();
  const delta::SnapshotPtr table = flow.target.log->Latest();
  const Texts columns = ColumnsOf(*table), keys = Numbered("key", rule.keys.size());
  const Rows all = RowsOf(work, table);
  const Saved staged = work.Save(NewRows(work, rows), {all.columns.begin(), all.columns.end() - 2});
  Tally(work, flow.gate, staged);

  Texts items = Aliased(work.sql.Of(rule.keys), keys);
  if (rule.condition) items.push_back(work.sql.Of(rule.condition) + " AS is_replaced");
  if (rule.sequence) items.push_back(work.sql.Of(rule.sequence) + " AS sequence");
  const auto ruled = [&](const std::string& sql) {
    return Extended(Extended(sql, Aliased(columns, NamesOf(rule.row))), items);
  };
  const std::string stored = ruled(all.sql), incoming = ruled(staged.rows.sql);
  const auto [leaving, coming] =
      rule.condition  ? std::pair{Select({"*"}, stored, "WHERE is_replaced"),
                                  Select({"*"}, incoming, "WHERE is_replaced")}
      : rule.sequence ? BySequence(work, stored, incoming, keys)
                      : std::pair{Matching("SEMI", stored, keys, incoming, keys), incoming};
  const Removal removal = table->files.empty() ? Removal() : Removal::Of(work, leaving);
  Rewritten rewritten = Rewrite(work, table, removal, {Select(columns, coming), {"count(1)"}});
  work.run.tally.SetWritten(rewritten.Number(0));
  rewritten.transaction.operation = "WRITE";
  work.Commit(manifest, std::move(rewritten.transaction));
}

}  // namespace headrace::spark
