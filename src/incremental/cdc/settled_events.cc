#include "incremental/cdc/settled_events.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "warehouse/positioned_rows.h"

namespace headrace::incremental {
namespace {

using kernel::ExprPtr;
using kernel::Op;
using kernel::RelPtr;
using warehouse::PositionedRows;

ExprPtr DigestOf(std::vector<ExprPtr> keys) {
  const auto body = [](std::span<const kernel::ColumnView> columns, size_t rows,
                       kernel::ColumnWriter& out) {
    Value::Items key(columns.size());
    for (size_t row = 0; row < rows; ++row) {
      for (size_t i = 0; i < columns.size(); ++i) key[i] = columns[i].GetValue(row);
      out.SetString(row, KeyDigest(key));
    }
  };
  return kernel::MakeCall("key_digest", body, TypeId::kBinary, false, std::move(keys));
}

}  // namespace

Schema SettledSchema(const EventLayout& layout) {
  return {{"digest", TypeId::kBinary}, layout.kept[layout.sequence], {"earlier", TypeId::kBoolean}};
}

std::string KeyDigest(const Value::Items& key) {
  const std::string text = Value(key).Fingerprint();
  XXH128_canonical_t bytes;
  XXH128_canonicalFromHash(&bytes, XXH3_128bits(text.data(), text.size()));
  return {std::begin(bytes.digest), std::end(bytes.digest)};
}

RelPtr Unsettled(const RelPtr& events, const EventLayout& layout, HelperTables& helpers,
                 const Runner& runner) {
  if (!helpers.Find(kSettled)) return events;
  const RelPtr settled =
      PositionedRows(runner.engine, helpers.Open(kSettled, SettledSchema(layout)), {}).columns.rel;
  const ExprPtr ours = events->output[layout.sequence].Ref(), theirs = settled->output[1].Ref();
  // Most epochs have only events that are later than all the settled ones.
  const auto bound = [&](const char* name, const ExprPtr& sequence, const RelPtr& rows) {
    const ExprPtr value = MakeExpr(kernel::Aggregate{name}, sequence->type, true, {sequence});
    return Collect(runner.engine, MakeRel(kernel::Group{{}, {value}}, {rows},
                                          {kernel::Column::For(*value)}))[0][0];
  };
  if (bound("min", ours, events).Compare(bound("max", theirs, settled)) > 0) return events;
  const ExprPtr digest = DigestOf(RefsOf(std::span(events->output).first(layout.key_count)));
  const ExprPtr is_covered =
      MakeTest(Op::kOr, {MakeTest(Op::kEqual, {ours, theirs}),
                         AllOf({settled->output[2].Ref(), MakeTest(Op::kLess, {ours, theirs})})});
  return JoinOf({kernel::Join::Kind::kAnti,
                 AllOf({MakeTest(Op::kEqual, {digest, settled->output[0].Ref()}), is_covered})},
                events, settled);
}

}  // namespace headrace::incremental
