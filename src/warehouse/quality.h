#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "plan/resolver.h"
#include "sql/statement.h"

namespace headrace::warehouse {

inline constexpr std::string_view kExpectationViolation = "EXPECTATION_VIOLATION";

/// How rows fared against expectations.
struct QualityCounts {
  struct Rule {
    std::string dataset;
    std::string name;
    int64_t passed = 0;
    int64_t failed = 0;
  };
  std::vector<Rule> rules;
  int64_t dropped = 0;
};

/// What a gate tests. Its arguments are a verdict for each expectation, then the columns of `row`.
struct GateRules {
  std::vector<sql::Expectation> expectations;
  size_t first = 0;  ///< Where their counts start.
  /// Empty unless a row can fail the update, and so must be shown.
  Schema row;
};

/// How some rows fared at a gate.
struct Verdicts {
  int64_t rows = 0;
  int64_t dropped = 0;
  std::vector<int64_t> failed;  ///< For each expectation.
  /// The expectation that fails the update, and a row that it fails on.
  std::optional<std::pair<size_t, std::string>> violation;
};

/// Counts for the expectations of one flow: its table's, and those of the views that it reads.
class Quality {
 public:
  explicit Quality(std::string flow) : flow_(std::move(flow)) {}

  /// A condition over the rows of `input` that is false for those to drop, and that throws
  /// EXPECTATION_VIOLATION for one that fails the update. Evaluating it adds to the counts, so it
  /// is to be evaluated once for each row, while this object lives.
  kernel::ExprPtr Gate(const std::string& dataset, const std::vector<sql::Expectation>& rules,
                       const plan::ResolvedQuery& input, plan::Environment& environment);

  /// Counts rows, and throws, as evaluating their gate does.
  void Tally(const GateRules& rules, const Verdicts& verdicts);

  int64_t dropped() const;
  /// The counts since the last call.
  QualityCounts Take();

 private:
  friend bool IsGate(const kernel::Expr& expr);
  friend const GateRules& RulesOf(const kernel::Expr& gate);
  struct Judgement;
  void Judge(const GateRules& rules, std::span<const kernel::ColumnView> columns, size_t rows,
             kernel::ColumnWriter& keep);

  std::string flow_;
  mutable std::mutex mutex_;
  QualityCounts counts_;
};

/// Whether Quality::Gate made `expr`.
bool IsGate(const kernel::Expr& expr);
const GateRules& RulesOf(const kernel::Expr& gate);
/// A condition that keeps the same rows as `gate`, but neither counts nor throws.
kernel::ExprPtr KeptBy(const kernel::Expr& gate);
/// `condition` for the rows that meet `judged`, and true for the others. Null stands for all rows.
kernel::ExprPtr OnlyWhere(const kernel::ExprPtr& judged, const kernel::ExprPtr& condition);

}  // namespace headrace::warehouse
