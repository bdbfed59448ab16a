#pragma once

#include <set>

#include "kernel/rel.h"
#include "spark/sql/text.h"
#include "types/settings.h"

namespace headrace::spark {

/// An ARRAY<BIGINT> that sorts the rows of a stream as they arrived.
inline constexpr const char* kArrival = "arrival";

/// What a column of a plan is called in SQL.
std::string NameOf(const kernel::Column& column);
Texts NamesOf(std::span<const kernel::Column> columns);
Schema SchemaOf(std::span<const kernel::Column> columns);

/// What is asked of a scan. Its SELECT has a column for each of the table's, `s0`, `s1` and so on.
struct Wanted {
  bool Any(size_t first, size_t end = SIZE_MAX) const;

  /// The others may hold anything, and there may be more of them.
  std::vector<bool> columns;
  bool arrival = false;
};

/// Writes typed plans as Spark SQL. What it cannot write, it refuses by name. Expectations within a
/// plan only drop rows: counting them is the caller's job.
class Printer {
 public:
  using ScanSql = std::function<std::string(const kernel::Source&, const Wanted&)>;

  /// `settings` are those of the session that is to run the SQL.
  Printer(Settings settings, int64_t time_micros, ScanSql scan)
      : settings_(std::move(settings)), time_micros_(time_micros), scan_(std::move(scan)) {}

  /// A SELECT of the plan's output, and then of kArrival if that is asked for.
  std::string Plan(const kernel::Rel& rel, bool arrival = false);
  /// Of exactly the expression's type, with the names of its fields.
  std::string Of(const kernel::ExprPtr& expr);
  Texts Of(std::span<const kernel::ExprPtr> exprs);

 private:
  std::string Relation(const kernel::Rel& rel, bool arrival);
  std::string Scan(const kernel::Rel& rel, bool arrival);
  std::string Values(const kernel::Rel& rel);
  std::string Group(const kernel::Rel& rel);
  std::string Join(const kernel::Rel& rel, bool arrival);
  std::string SetOperation(const kernel::Rel& rel, bool arrival);
  void Note(const kernel::Rel& rel);

  std::string As(const kernel::ExprPtr& expr, const DataType& type);
  std::string Constant(const kernel::ExprPtr& expr) const;
  std::string Call(const kernel::Expr& expr);
  std::string Cast(const kernel::Expr& expr, const std::string& style, const std::string& zone);
  std::string Let(const kernel::Expr& expr);
  std::string Operation(const kernel::Expr& expr);
  std::string Aggregate(const kernel::Expr& expr);
  std::string Window(const kernel::Expr& expr);
  std::string Subquery(const kernel::Expr& expr);
  std::string Order(std::span<const kernel::ExprPtr> keys,
                    std::span<const kernel::SortOrder> order);
  void CheckSettings(const kernel::Expr& expr, bool ansi, const std::string& zone) const;

  Settings settings_;
  int64_t time_micros_;
  ScanSql scan_;
  /// Of the plan that is being written: the columns that it reads.
  std::set<kernel::ColumnId> used_;
};

}  // namespace headrace::spark
