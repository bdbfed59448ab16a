#include "dataflow/plan/lineage.h"

#include <fmt/ranges.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/error.h"
#include "base/overloaded.h"
#include "base/text.h"
#include "kernel/stream_marks.h"
#include "types/interval_text.h"
#include "types/sized_strings.h"

namespace headrace::dataflow {

using kernel::Expr;
using kernel::ExprPtr;

void Lineage::NoteScan(const kernel::Rel& scan, bool numbers_streams) {
  const kernel::Source& source = *scan.As<kernel::Scan>()->source;
  // MatchStreams keeps a stream at its place in the plan, whatever its path or its topics.
  streams_ += source.is_stream() && numbers_streams;
  const std::string name = source.is_stream() ? std::to_string(streams_) : source.Describe();
  for (size_t i = 0; const Field& field : source.schema()) {
    facts_[scan.output[i].id] = {.origins = {Lower(field.name)},
                                 .char_length = StringSizes::CharLength(field.metadata)};
    formulas_[scan.output[i++].id] = Digest(name + "\n" + Lower(field.name));
  }
}

void Lineage::Note(const kernel::Column& column, const Expr& value) {
  facts_[column.id] = FactsOf(value);
  formulas_[column.id] = FormulaOf(value);
}

void Lineage::NoteWatermark(std::span<const kernel::Column> columns, kernel::ColumnId time,
                            int64_t delay_micros) {
  for (const kernel::Column& column : columns) facts_[column.id].delay_micros.reset();
  facts_[time].delay_micros = delay_micros;
}

Lineage::Facts Lineage::FactsOf(const Expr& value) const {
  if (const auto* column = value.As<kernel::ColumnRef>()) {
    const auto found = facts_.find(column->id);
    return found == facts_.end() ? Facts() : found->second;
  }
  const bool is_window = IsMark(value, kernel::kTimeWindow);
  const bool is_session = IsMark(value, kernel::kSessionWindow);
  if (is_window || is_session || IsMark(value, kernel::kWindowTime)) {
    Facts facts = FactsOf(*value.args[1]);
    facts.is_session = is_session;
    std::string text = fmt::format("{}", fmt::join(facts.origins, ", "));
    for (const ExprPtr& span : std::span(value.args).subspan(2))
      text += ", " + DurationText(span->As<kernel::Literal>()->value.integer());
    if (is_window || is_session)
      facts.origins = {fmt::format("{}window({})", is_session ? "session_" : "", text)};
    return facts;
  }
  Facts facts;
  for (const ExprPtr& arg : value.args) {
    Facts of_arg = FactsOf(*arg);
    facts.origins.merge(of_arg.origins);
    facts.char_length = std::max(facts.char_length, of_arg.char_length);
  }
  if (const auto* aggregate = value.As<kernel::Aggregate>()) {
    facts.origins = {
        fmt::format("{}({}{}){}", aggregate->name, aggregate->distinct ? "DISTINCT " : "",
                    fmt::join(facts.origins, ", "), aggregate->has_filter ? " FILTER" : "")};
  }
  return facts;
}

std::optional<int64_t> Lineage::DelayOf(const Expr& value) const {
  return FactsOf(value).delay_micros;
}

bool Lineage::IsSession(const Expr& value) const { return FactsOf(value).is_session; }

ExprPtr Lineage::EventTimeAmong(std::span<const ExprPtr> values) const {
  ExprPtr found;
  for (const ExprPtr& value : values) {
    if (!DelayOf(*value) || (found && SameExpr(*found, *value))) continue;
    if (found) {
      throw Error("MULTIPLE_EVENT_TIME_COLUMNS",
                  "a stateful operator reads more than one event time: {}",
                  Describe(std::array{found, value}))
          .Hint("select only one of them before it");
    }
    found = value;
  }
  return found;
}

std::string Lineage::Describe(std::span<const ExprPtr> values) const {
  std::vector<std::string> texts;
  for (const ExprPtr& value : values) {
    const std::string origins = fmt::format("{}", fmt::join(FactsOf(*value).origins, "/"));
    texts.push_back((origins.empty() ? "" : origins + " ") + AsNullable(value->type).ToSql());
  }
  return texts.empty() ? "none" : JoinText(texts, ", ");
}

std::string Lineage::FormulaOf(const Expr& value) const {
  if (const auto* column = value.As<kernel::ColumnRef>()) {
    const auto found = formulas_.find(column->id);
    return found == formulas_.end() ? "" : found->second;
  }
  // A field stays the same one when the struct that is parsed or made gains another.
  std::string text = std::visit(
      Overloaded{[](const kernel::Literal& literal) { return literal.value.Fingerprint(); },
                 [&](const kernel::Call& call) {
                   return value.type.Is(TypeId::kStruct) ? std::string() : call.key.Fingerprint();
                 },
                 [](const kernel::Native& call) { return call.name; },
                 [](kernel::Op op) { return std::to_string(static_cast<int>(op)); },
                 [&](const kernel::GetField& field) {
                   return Lower(value.args[0]->type.fields()[field.index].name);
                 },
                 [](const kernel::Aggregate& aggregate) {
                   return aggregate.name + (aggregate.distinct ? " distinct" : "");
                 },
                 [](const auto&) { return std::string(); }},
      value.node);
  for (const ExprPtr& arg : value.args) text += "," + FormulaOf(*arg);
  return Digest(text);
}

std::string Digest(std::string_view text) {
  // The key of a call of a Python function starts with an id that is new in each process.
  constexpr std::string_view kBeforeId = R"(python{"id":")";
  std::string stable(text);
  for (size_t at = 0; (at = stable.find(kBeforeId, at)) != std::string::npos;) {
    at += kBeforeId.size();
    stable.erase(at, stable.find('"', at) - at);
  }
  return fmt::format("{:016x}", XXH64(stable.data(), stable.size(), 0));
}

ExprPtr InstantOf(const ExprPtr& event_time) {
  return event_time && event_time->type.Is(TypeId::kStruct) ? kernel::MakeGetField(event_time, 1)
                                                            : event_time;
}

std::string DurationText(int64_t micros) { return FormatIntervalUnits({.micros = micros}); }

}  // namespace headrace::dataflow
