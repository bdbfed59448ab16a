#include "warehouse/row_checks.h"

#include "kernel/parts.h"
#include "kernel/query.h"
#include "warehouse/positioned_rows.h"

namespace headrace::warehouse {

bool HoldsForAllRows(const sql::Expr& test, const kernel::Engine& engine,
                     const delta::SnapshotPtr& table, plan::Environment& environment) {
  const PositionedRows rows(engine, table, environment.settings().zone);
  const kernel::ExprPtr holds =
      MakeTest(kernel::Op::kNullSafeEqual,
               {plan::ResolveCondition(test, rows.columns, environment, {"a constraint"}),
                kernel::MakeLiteral(true, TypeId::kBoolean)});
  const kernel::RelPtr broken =
      MakeProject(MakeFilter(rows.scan, MakeTest(kernel::Op::kNot, {holds})), {});
  return kernel::Collect(engine, MakeRel(kernel::Limit{1}, {broken}, {})).empty();
}

}  // namespace headrace::warehouse
