#include "kernel/query.h"

#include <gmock/gmock.h>

#include "kernel/evaluator.h"
#include "support/fixtures.h"
#include "support/random_values.h"

namespace headrace::kernel {
namespace {

using testing::LocalEngine;
using testing::Rows;
using testing::ScanOf;
using testing::Sorted;

const Schema kOneInt = {{"n", TypeId::kInt}};

ExprPtr Int(int value) { return MakeLiteral(value, TypeId::kInt); }

ExprPtr Divide(int dividend, ExprPtr divisor) {
  const auto body = [dividend](std::span<const ColumnView> args, size_t rows, ColumnWriter& out) {
    for (size_t row = 0; row < rows; ++row) {
      if (args[0].Get<int32_t>(row) == 0) {
        throw Error("DIVIDE_BY_ZERO", "100% \"naïve\"").At({nullptr, 3, 4}).Hint("use try_divide");
      }
      out.Set(row, dividend / args[0].Get<int32_t>(row));
    }
  };
  return MakeCall({"divide", {std::to_string(dividend)}}, body, TypeId::kInt, true,
                  {std::move(divisor)});
}

TEST(QueryTest, RandomRowsPassThroughAScanAndALiteral) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    testing::RandomValues random(seed);
    const Schema schema = random.Fields(3, 3);
    const Rows rows = random.RowsOf(schema, seed == 0 ? 5000 : 30);
    EXPECT_TRUE(Collect(LocalEngine(), ScanOf(schema, rows)) == rows) << "seed " << seed;
    const ExprPtr literal = MakeLiteral(rows[0], DataType::Struct(schema));
    EXPECT_EQ(EvaluateConstant(MakeGetField(literal, 1)), rows[0][1]) << "seed " << seed;
  }
}

TEST(QueryTest, CallsThatDifferOnlyInTheirKeyStayApart) {
  const RelPtr scan = ScanOf(kOneInt, {{2}, {5}});
  const ExprPtr n = scan->output[0].Ref();
  EXPECT_EQ(Collect(LocalEngine(), MakeProject(scan, {Divide(10, n), Divide(20, n)})),
            (Rows{{5, 10}, {2, 4}}));
}

TEST(QueryTest, AnErrorComesOutWhole) {
  const RelPtr scan = ScanOf(kOneInt, {{0}});
  const RelPtr plan = MakeProject(scan, {Divide(1, scan->output[0].Ref())});
  EXPECT_EQ(testing::ErrorOf([&] { Collect(LocalEngine(), plan); }),
            "line 3, column 4: DIVIDE_BY_ZERO: 100% \"naïve\"\n  hint: use try_divide");
}

TEST(QueryTest, TryInsideACaseKeepsItsRows) {
  const RelPtr scan = ScanOf(kOneInt, {{9}, {2}, {9}, {0}, {5}});
  const ExprPtr n = scan->output[0].Ref();
  const ExprPtr tried = MakeExpr(Op::kTry, TypeId::kInt, true, {Divide(10, n)});
  const ExprPtr choice =
      MakeExpr(Op::kCase, TypeId::kInt, true, {MakeTest(Op::kLess, {n, Int(9)}), tried, Int(-1)});
  EXPECT_EQ(Collect(LocalEngine(), MakeProject(scan, {choice})),
            (Rows{{-1}, {5}, {-1}, {Value()}, {2}}));
}

TEST(QueryTest, GroupsJoinsAndSorts) {
  const RelPtr left = ScanOf(kOneInt, {{1}, {2}, {2}, {3}}), right = ScanOf(kOneInt, {{2}, {3}});
  const ExprPtr n = left->output[0].Ref();
  const RelPtr join =
      MakeRel(Join{Join::Kind::kSemi, MakeTest(Op::kEqual, {n, right->output[0].Ref()})},
              {left, right}, left->output);
  const ExprPtr count = MakeExpr(Aggregate{"count_star"}, TypeId::kLong, false);
  const RelPtr group = MakeRel(Group{{n}, {count}}, {join}, {Column::For(*n), Column::For(*count)});
  const RelPtr sort = MakeRel(Sort{{group->output[1].Ref()}, {{}}}, {group}, group->output);
  EXPECT_EQ(Collect(LocalEngine(), sort), (Rows{{3, 1}, {2, 2}}));
}

TEST(QueryTest, WorksWithoutColumns) {
  const RelPtr one_row = MakeRel(Values{{{}}}, {}, {});
  EXPECT_EQ(Collect(LocalEngine(), MakeProject(one_row, {Int(7)})), (Rows{{7}}));
  EXPECT_EQ(Collect(LocalEngine(), MakeProject(ScanOf(kOneInt, {{1}, {2}}), {})), Rows(2));
  EXPECT_EQ(Collect(LocalEngine(), MakeRel(Group{}, {ScanOf(kOneInt, {{1}, {2}})}, {})), Rows(1));
  EXPECT_EQ(Collect(LocalEngine(), MakeRel(Values{}, {}, {Column::New(TypeId::kInt, true)})),
            Rows());
}

TEST(QueryTest, OuterGenerateKeepsEmptyArrays) {
  const RelPtr scan = ScanOf({{"a", DataType::Array(TypeId::kInt)}},
                             {{Value::Items{1, 2}}, {Value(Value::Items{})}, {Value()}});
  const Column element = Column::New(TypeId::kInt, true);
  const RelPtr generate =
      MakeRel(Generate{scan->output[0].Ref(), true}, {scan}, {scan->output[0], element});
  EXPECT_EQ(Sorted(Collect(LocalEngine(), MakeProject(generate, {element.Ref()}))),
            (Rows{{Value()}, {Value()}, {1}, {2}}));
}

TEST(QueryTest, AFilterReachesTheTable) {
  struct Spy final : Table {
    std::vector<Split> Splits(const ScanRequest& request) const override {
      seen = request.predicates;
      return {};
    }
    int64_t EstimateRows() const override { return 10; }
    mutable std::vector<Predicate> seen;
  };
  const auto spy = std::make_shared<Spy>();
  const RelPtr scan =
      MakeScan(FixedSource(Schema{{"a", TypeId::kString}, {"n", TypeId::kInt}}, spy, "rows"));
  const ExprPtr wide = MakeExpr(Op::kConvert, TypeId::kLong, true, {scan->output[1].Ref()});
  Collect(LocalEngine(),
          MakeFilter(scan, MakeTest(Op::kLess, {MakeLiteral(5, TypeId::kLong), wide})));
  ASSERT_FALSE(spy->seen.empty());
  EXPECT_EQ(spy->seen[0].column, 1);
  EXPECT_EQ(spy->seen[0].test, Predicate::Test::kGreater);
  EXPECT_EQ(spy->seen[0].values, Value::Items{5});
}

TEST(QueryTest, AStoppedQueryIsCanceled) {
  const RelPtr scan = ScanOf(kOneInt, Rows(100'000, {1}));
  std::stop_source stop;
  EXPECT_THAT(testing::ErrorOf([&] {
                RunOrdered(LocalEngine(), scan, RunContext::For(*scan, stop.get_token()),
                           [&](Batch&) { stop.request_stop(); });
              }),
              ::testing::HasSubstr("OPERATION_CANCELED"));
}

TEST(EvaluatorTest, GoesOnAfterAThrow) {
  const Column n = Column::New(TypeId::kInt, true);
  const ExprPtr test = MakeTest(Op::kGreater, {Divide(10, n.Ref()), Int(2)});
  Evaluator evaluator(BoundExprs({&n, 1}, {&test, 1}, 0));
  EXPECT_THROW(evaluator.Select(BatchesOf({TypeId::kInt}, Rows{{0}})[0]), Error);
  EXPECT_THAT(evaluator.Select(BatchesOf({TypeId::kInt}, Rows{{10}, {2}, {1}})[0]),
              ::testing::ElementsAre(1, 2));
}

}  // namespace
}  // namespace headrace::kernel
