#include "sql/grammar.h"

namespace headrace::sql {
namespace {

/// Takes `keyword BY`.
bool AcceptBy(Cursor& in, std::string_view keyword) {
  if (!in.Accept(keyword)) return false;
  in.Expect("BY");
  return true;
}

/// `query` under a node made from the condition after `keyword`, if that follows.
template <class Node>
QueryPtr AcceptCondition(Cursor& in, std::string_view keyword, QueryPtr query) {
  const Place place = in.place();
  return in.Accept(keyword) ? MakeQuery(Node{ReadExpr(in)}, {std::move(query)}, place) : query;
}

void AcceptWindows(Cursor& in, WithWindows& named) {
  if (!in.Accept("WINDOW")) return;
  do {
    const Place place = in.place();
    const std::string name = ReadIdentifier(in);
    in.Expect("AS");
    if (!named.windows.emplace(name, ReadWindowSpec(in)).second) {
      throw Error("INVALID_SQL_SYNTAX.REPETITIVE_WINDOW_DEFINITION", "`{}` is defined twice", name)
          .At(place);
    }
  } while (in.Accept(","));
}

QueryPtr UnderWindows(WithWindows named, QueryPtr query) {
  return named.windows.empty() ? query : MakeQuery(std::move(named), {query}, query->place);
}

ExprPtr ReadItem(Cursor& in) {
  ExprPtr item = ReadNamedExpr(in);
  if (!in.At(", FROM") || !(AtBareAlias(in, 2) || in.Peek(2).Is("("))) return item;
  in.Take();
  throw Error("TRAILING_COMMA_IN_SELECT", "a comma ends the select list")
      .At(in.place())
      .Hint("remove the comma before FROM");
}

/// From SELECT. `input` is what an earlier FROM gave, or null.
QueryPtr ReadSelect(Cursor& in, QueryPtr input) {
  const Place place = in.place();
  in.Expect("SELECT");
  const bool distinct = in.Accept("DISTINCT");
  if (in.At("ALL") && !in.Peek(1).IsAny({",", "FROM", "AS", "."})) in.Take();
  std::vector<ExprPtr> items = ReadList(in, ReadItem);
  if (!input) input = in.Accept("FROM") ? ReadFrom(in) : MakeQuery(Values{{{}}}, {}, place);
  QueryPtr query = AcceptCondition<Filter>(in, "WHERE", std::move(input));
  if (const bool grouped = AcceptBy(in, "GROUP"); grouped || in.At("HAVING")) {
    Aggregate aggregate = grouped ? ReadGrouping(in) : Aggregate{};
    aggregate.items = std::move(items);
    query = AcceptCondition<Having>(in, "HAVING", MakeQuery(std::move(aggregate), {query}, place));
  } else {
    query = MakeQuery(Project{std::move(items)}, {query}, place);
  }
  WithWindows named;
  AcceptWindows(in, named);
  query = AcceptCondition<Qualify>(in, "QUALIFY", query);
  AcceptWindows(in, named);
  if (distinct) query = MakeQuery(Distinct{}, {query}, place);
  return UnderWindows(std::move(named), query);
}

QueryPtr ReadQueryPrimary(Cursor& in) {
  const Place place = in.place();
  if (in.At("SELECT")) return ReadSelect(in, nullptr);
  if (in.At("(")) return ReadParenthesizedQuery(in);
  if (in.At("VALUES")) return ReadRelation(in);
  if (in.Accept("TABLE")) return MakeQuery(Table{ReadObjectName(in)}, {}, place);
  if (!in.Accept("FROM")) throw in.Unexpected("a query");
  QueryPtr input = ReadFrom(in);
  return in.At("SELECT") ? ReadSelect(in, input) : input;
}

SetOperation ReadSetOperator(Cursor& in) {
  using Kind = SetOperation::Kind;
  const Token& word = in.Take();
  const Kind kind = word.Is("UNION")       ? Kind::kUnion
                    : word.Is("INTERSECT") ? Kind::kIntersect
                                           : Kind::kExcept;
  return {kind, !in.Accept("DISTINCT") && in.Accept("ALL")};
}

/// Operands joined by any of `operators`. A run of one operator makes one node.
QueryPtr ReadSetChain(Cursor& in, std::initializer_list<std::string_view> operators,
                      QueryPtr (*read_operand)(Cursor&)) {
  std::vector<QueryPtr> inputs = {read_operand(in)};
  SetOperation run;
  Place run_place;
  while (in.Peek().IsAny(operators)) {
    const Place place = in.place();
    const SetOperation next = ReadSetOperator(in);
    if (inputs.size() > 1 && (next.kind != run.kind || next.all != run.all)) {
      inputs = {MakeQuery(run, inputs, run_place)};
    }
    if (inputs.size() == 1) run_place = place;
    run = next;
    inputs.push_back(read_operand(in));
  }
  return inputs.size() == 1 ? inputs[0] : MakeQuery(run, std::move(inputs), run_place);
}

QueryPtr ReadIntersection(Cursor& in) { return ReadSetChain(in, {"INTERSECT"}, ReadQueryPrimary); }

/// ORDER BY and its kin, WINDOW, LIMIT and OFFSET.
QueryPtr AcceptOrganization(Cursor& in, QueryPtr query) {
  const Place place = in.place();
  if (AcceptBy(in, "DISTRIBUTE")) {
    query = MakeQuery(Repartition{ReadList(in, ReadExpr)}, {query}, place);
  }
  if (AcceptBy(in, "ORDER") || AcceptBy(in, "SORT") || AcceptBy(in, "CLUSTER")) {
    query = MakeQuery(Sort{ReadList(in, ReadSortKey)}, {query}, place);
  }
  WithWindows named;
  AcceptWindows(in, named);
  query = UnderWindows(std::move(named), query);
  const Place limit_place = in.place();
  Limit limit;
  if (in.Accept("LIMIT") && !in.Accept("ALL")) limit.count = ReadExpr(in);
  if (in.Accept("OFFSET")) limit.offset = ReadExpr(in);
  return limit.count || limit.offset ? MakeQuery(std::move(limit), {query}, limit_place) : query;
}

ExprPtr ReadAssignment(Cursor& in) {
  const Place place = in.place();
  Alias alias{{ReadIdentifier(in)}};
  in.Expect("=");
  return MakeExpr(std::move(alias), {ReadExpr(in)}, place);
}

/// From after `|> AGGREGATE`. The keys come first in the result.
Aggregate ReadPipeAggregate(Cursor& in) {
  Aggregate aggregate;
  if (!in.At("GROUP BY")) aggregate.items = ReadList(in, ReadNamedExpr);
  if (!AcceptBy(in, "GROUP")) return aggregate;
  aggregate.keys = ReadList(in, ReadNamedExpr);
  aggregate.by_position = false;
  for (ExprPtr& key : aggregate.keys) {
    const auto* position = key->As<Literal>();
    if (!position || !position->type.Is(TypeId::kInt)) continue;
    key = MakeExpr(ColumnAt{static_cast<size_t>(position->value.integer() - 1)}, {}, key->place);
  }
  aggregate.items.insert(aggregate.items.begin(), aggregate.keys.begin(), aggregate.keys.end());
  return aggregate;
}

/// From after `|>`.
QueryPtr ReadPipeOperator(Cursor& in, const QueryPtr& input) {
  const Place place = in.place();
  const auto over_input = [&](Query::Node node) {
    return MakeQuery(std::move(node), {input}, place);
  };
  if (in.At("SELECT")) return ReadSelect(in, input);
  if (in.Accept("WHERE")) return MakeQuery(Filter{ReadExpr(in)}, {over_input(TableAlias{})}, place);
  if (in.Accept("AS")) return over_input(TableAlias{ReadIdentifier(in)});
  if (in.Accept("AGGREGATE")) return over_input(ReadPipeAggregate(in));
  if (in.Accept("SET")) {
    QueryPtr query = input;
    for (const ExprPtr& item : ReadList(in, ReadAssignment)) {
      query = MakeQuery(ReplaceColumns{{item}}, {query}, place);
    }
    return query;
  }
  if (in.Accept("DROP")) {
    return over_input(Project{{MakeExpr(Star{{}, ReadList(in, ReadName)}, {}, place)}});
  }
  if (in.Accept("EXTEND")) {
    Project project{ReadList(in, ReadNamedExpr)};
    project.items.insert(project.items.begin(), MakeExpr(Star{}, {}, place));
    return over_input(std::move(project));
  }
  if (in.Peek().IsAny({"UNION", "INTERSECT", "EXCEPT", "MINUS"})) {
    const SetOperation operation = ReadSetOperator(in);
    return MakeQuery(operation, {input, ReadQueryPrimary(in)}, place);
  }
  if (QueryPtr joined = AcceptRelationSuffix(in, input)) return joined;
  const size_t start = in.position();
  QueryPtr organized = AcceptOrganization(in, input);
  if (in.position() == start) throw in.Unexpected("a pipe operator such as SELECT or WHERE");
  return organized;
}

With::Definition ReadCommonTable(Cursor& in) {
  With::Definition definition{.place = in.place()};
  definition.name = ReadIdentifier(in);
  if (in.At("(") && !AtParenthesizedQuery(in)) definition.columns = ReadIdentifierList(in);
  if (in.Accept("MAX RECURSION LEVEL")) definition.recursion_levels_max = ReadInteger(in);
  in.Accept("AS");
  definition.query = ReadParenthesizedQuery(in);
  return definition;
}

QueryPtr ReadQueryBody(Cursor& in) {
  QueryPtr query = ReadSetChain(in, {"UNION", "EXCEPT", "MINUS"}, ReadIntersection);
  query = AcceptOrganization(in, std::move(query));
  while (in.Accept("|>")) query = ReadPipeOperator(in, query);
  return query;
}

/// Whether a query starts with the word that is `ahead`, which could also name a column.
bool AtQueryKeyword(const Cursor& in, size_t ahead) {
  const Token& word = in.Peek(ahead);
  const Token& next = in.Peek(ahead + 1);
  if (word.IsAny({"SELECT", "FROM"})) return !next.IsAny({",", ")", "=", "."});
  if (word.IsAny({"WITH", "TABLE"})) return AtBareAlias(in, ahead + 1) && !next.IsAny({"IS", "IN"});
  return word.Is("VALUES") &&
         (next.Is("(") || next.kind == TokenKind::kNumber || next.kind == TokenKind::kString);
}

}  // namespace

bool AtQuery(const Cursor& in, size_t ahead) {
  for (int depth = 0; in.Peek(ahead).Is("(") && depth < kNestingMax; ++ahead, ++depth) {
    const size_t close = in.Peek(ahead).partner;
    if (close == 0) continue;
    const Token& after = in.Peek(close - in.position() + 1);
    if (after.kind != TokenKind::kEnd &&
        !after.IsAny({")", ";", "UNION", "EXCEPT", "MINUS", "INTERSECT", "ORDER", "SORT", "LIMIT",
                      "OFFSET", "|>"})) {
      return false;
    }
  }
  return AtQueryKeyword(in, ahead);
}

bool AtParenthesizedQuery(const Cursor& in) { return in.At("(") && AtQuery(in, 1); }

QueryPtr ReadQuery(Cursor& in) {
  const Cursor::Nesting nesting(in);
  const Place place = in.place();
  if (!in.Accept("WITH")) return ReadQueryBody(in);
  With with = ReadCommonTables(in);
  return MakeQuery(std::move(with), {ReadQueryBody(in)}, place);
}

With ReadCommonTables(Cursor& in) {
  With with{.recursive = in.At("RECURSIVE") && !in.Peek(1).IsAny({"AS", "("})};
  if (with.recursive) in.Take();
  with.definitions = ReadList(in, ReadCommonTable);
  return with;
}

QueryPtr ReadParenthesizedQuery(Cursor& in) {
  in.Expect("(");
  QueryPtr query = ReadQuery(in);
  in.Expect(")");
  return query;
}

}  // namespace headrace::sql
