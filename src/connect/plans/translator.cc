#include "connect/plans/translator.h"

#include "connect/plans/trees.h"
#include "sql/script.h"

namespace headrace::connect {
namespace {

const RelationRule* FindRule(std::string_view kind) {
  static const auto rules = [] {
    std::map<std::string_view, RelationRule> all;
    for (const auto& family :
         {OperatorRules(), GroupingRules(), MissingValueRules(), SourceRules(), StatisticsRules(),
          SamplingRules(), DisplayRules(), PythonFrameRules()}) {
      for (const RelationRule& rule : family) all.emplace(rule.kind, rule);
    }
    return all;
  }();
  const auto found = rules.find(kind);
  return found == rules.end() ? nullptr : &found->second;
}

sql::Statement ParseOne(std::string text, const sql::WithParameters& parameters,
                        const Options& configuration) {
  Options identifiers;
  for (const auto& [name, expr] : parameters.values) {
    const auto* literal = expr->As<sql::Literal>();
    if (literal && literal->type.Is(TypeId::kString) && !literal->value.is_null()) {
      identifiers.Set(name, literal->value.text());
    }
  }
  sql::Script script(std::move(text), "", std::move(identifiers));
  auto statement = script.Next(configuration);
  if (!statement) throw Error("PARSE_EMPTY_STATEMENT", "the statement is empty");
  if (const auto extra = script.Next(configuration)) {
    throw Error("PARSE_SYNTAX_ERROR", "spark.sql takes one statement at a time").At(extra->place);
  }
  return std::move(*statement);
}

/// Puts `node` above the statement's query, if it has one.
void Enclose(sql::Statement& statement, const sql::Query::Node& node) {
  std::visit(
      [&](auto& kind) {
        if constexpr (requires { kind.query; }) {
          if (kind.query) kind.query = sql::MakeQuery(node, {kind.query});
        }
      },
      statement.node);
}

}  // namespace

sql::QueryPtr Translator::Query(const Message& relation) {
  const std::string_view kind = relation.Which("rel_type");
  sql::QueryPtr query;
  if (const RelationRule* rule = FindRule(kind)) {
    query = rule->translate(*this, relation[kind]);
  } else if (kind == "sql") {
    query = Sql(relation);
  } else if (kind == "with_relations") {
    query = WithRelations(relation);
  } else {
    throw relation.Refusal("rel_type", "DataFrame operation");
  }
  const auto id = relation["common"].IntIfAny("plan_id");
  if (!id) return query;
  query = context_.WithCache(*id, query);
  // A relation that changes no row, such as a hint, leaves its input's id in place.
  if (query->plan_id) query = sql::MakeQuery(sql::Repartition{}, {query});
  return sql::WithPlanId(*query, *id);
}

sql::QueryPtr Translator::Over(const Message& owner, sql::Query::Node node) {
  return sql::MakeQuery(std::move(node), {Query(owner["input"])});
}

sql::Statement Translator::Statement(const Message& relation) {
  if (relation.Has("with_relations")) {
    sql::Statement statement = Statement(relation["with_relations"]["root"]);
    sql::With views;
    for (const Message& view : relation["with_relations"].List("references")) {
      views.definitions.push_back({view["subquery_alias"].Text("alias"), {}, Query(view)});
    }
    Enclose(statement, views);
    return statement;
  }
  const Message text = relation["sql"];
  sql::WithParameters parameters;
  for (const Message& argument : text.List("pos_arguments")) {
    parameters.values.emplace(std::to_string(parameters.values.size() + 1), Expr(argument));
  }
  for (const Message& entry : text.List("named_arguments")) {
    parameters.values.emplace(entry.Text("key"), Expr(entry["value"]));
  }
  sql::Statement statement = ParseOne(text.Text("query"), parameters, context_.Configuration());
  if (!parameters.values.empty()) Enclose(statement, parameters);
  return statement;
}

sql::QueryPtr Translator::Sql(const Message& relation) {
  const sql::Statement statement = Statement(relation);
  if (const auto* select = statement.As<sql::Select>()) return select->query;
  return QueryOf(context_.Execute(statement));
}

sql::QueryPtr Translator::WithRelations(const Message& relation) {
  const Message with = relation["with_relations"];
  if (with["root"].Has("sql")) return Sql(relation);
  for (const Message& reference : with.List("references")) {
    references_.insert_or_assign(reference["common"].Int("plan_id"), reference);
  }
  return Query(with["root"]);
}

}  // namespace headrace::connect
