#pragma once

#include <vector>

#include "dataflow/operators/stateless.h"
#include "delta/actions.h"
#include "plan/resolver.h"
#include "warehouse/assignment.h"
#include "warehouse/identity_counters.h"

namespace headrace::warehouse {

/// How rows come to be written.
struct WriteMode {
  /// Whether they take the place of rows of the table, whose identities they keep.
  bool updates = false;
  /// For several writes of one commit; null for counters of the write's own.
  std::shared_ptr<IdentityCounters> identities;
};

/// What a table asks of the rows that are written to it: its columns and their types, defaults,
/// identities, generated columns, lengths of strings and CHECK constraints.
class WriteRules {
 public:
  /// Columns of `input` go to the table's columns of the same name. `fields` is for those within.
  WriteRules(const plan::ResolvedQuery& input, const delta::Metadata& table,
             plan::Environment& environment, Matching fields = Matching::kByName,
             const WriteMode& mode = {});

  /// Also refuses a row, as the table would hold it, for which `test` is not true.
  void Require(const sql::Expr& test, const std::string& what, const char* error_class,
               plan::Environment& environment);

  /// From batches of `input` to batches of the table.
  std::vector<dataflow::Step> Steps(int64_t time_micros) const;

  IdentityCounters& identities() const { return *identities_; }

  const std::vector<kernel::Column>& input() const { return input_; }
  /// Steps as a plan over rows of those columns, in which each check is a filter.
  kernel::RelPtr Over(kernel::RelPtr rows) const;
  /// The row that a check's first arguments hold; null for any other expression. Its last argument
  /// tests what its key says.
  static const Schema* RowOf(const kernel::Expr& check);

 private:
  struct Stage {
    std::vector<kernel::Column> input;
    std::vector<kernel::ExprPtr> exprs;
  };

  /// Adds a stage, and returns its output under the names of the table.
  plan::ResolvedQuery AddStage(const plan::ResolvedQuery& input, std::vector<kernel::ExprPtr> exprs,
                               const Schema& schema);
  void AddCheck(const plan::ResolvedQuery& row, const std::string& what, kernel::ExprPtr condition,
                const char* error_class = "DELTA_VIOLATE_CONSTRAINT_WITH_VALUES");

  std::shared_ptr<IdentityCounters> identities_;
  std::vector<kernel::Column> input_;
  std::vector<Stage> stages_;
  std::vector<kernel::Column> output_;
  plan::ResolvedQuery row_;              // `output_`, under the table's names.
  std::vector<kernel::ExprPtr> checks_;  // Each is true, or throws.
};

/// The row of `columns` as JSON, cut short, for a message.
std::string RowText(const Schema& schema, std::span<const kernel::ColumnView> columns, size_t row);

}  // namespace headrace::warehouse
