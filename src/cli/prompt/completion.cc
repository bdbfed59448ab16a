#include "cli/prompt/completion.h"

#include "functions/registry.h"
#include "sql/parser.h"

namespace headrace::cli {
namespace {

/// Those that start a statement or a clause; the shorter ones are quicker to type.
constexpr std::string_view kKeywords =
    "ALTER BETWEEN CASE CATALOG CREATE CROSS DELETE DESCRIBE DETAIL DISTINCT DROP EXCEPT EXISTS "
    "EXPLAIN FROM GROUP HAVING HISTORY INNER INSERT INTERSECT INTERVAL INTO JOIN LATERAL LEFT LIKE "
    "LIMIT MATCHED MERGE NULL OFFSET OPTIMIZE ORDER OUTER OVER PARTITION QUALIFY REPLACE RESTORE "
    "RIGHT SCHEMA SELECT SHOW TABLE TABLES TBLPROPERTIES TEMPORARY TRUNCATE UNION UPDATE USING "
    "VACUUM VALUES VERSION VIEW WHEN WHERE WITH";
constexpr std::string_view kTableFunctions =
    "event_log quarantine read_files read_kafka range "
    "table_changes";

bool IsOfName(unsigned char c) { return std::isalnum(c) || c == '_' || c == '.' || c > 127; }

/// Each table and view, in all the ways that it can be written; and each schema with its dot.
std::vector<std::string> RelationNames(session::Session& session) {
  const catalog::SchemaName defaults = session.scope().defaults;
  std::vector<std::string> found;
  for (const auto& [name, view] : session.temporary_views()) found.push_back(QuoteName(name));
  session.warehouse().catalog().Look([&](const catalog::Names& names) {
    for (const catalog::SchemaName& schema : names.Schemas()) {
      for (const catalog::Relation& relation : names.RelationsIn(schema)) {
        const std::string name = QuoteName(relation.name.name);
        found.push_back(relation.name.ToString());
        if (schema == defaults) found.push_back(name);
        if (schema.catalog == defaults.catalog)
          found.push_back(QuoteName(schema.schema) + "." + name);
      }
    }
  });
  return found;
}

std::vector<std::string> ColumnNames(session::Session& session, const std::string& statement,
                                     const std::vector<std::string>& relations) {
  std::string words = Lower(statement);
  std::ranges::replace_if(words, std::not_fn(IsOfName), ' ');
  std::vector<std::string> columns;
  for (const std::string& word : SplitText(words, ' ')) {
    if (std::ranges::count(relations, word) == 0) continue;
    try {
      const sql::QueryPtr all = sql::MakeQuery(sql::Table{sql::ParseName(word)});
      for (const Field& field : plan::ResolveQuery(*all, session).schema)
        columns.push_back(QuoteName(field.name));
    } catch (const Error&) {  // The statement will say what is wrong with that table.
    }
  }
  return columns;
}

}  // namespace

std::vector<std::string> Completions(session::Session& session, const std::string& word,
                                     const std::string& statement) {
  std::set<std::string> matches;
  const auto offer = [&](const std::string& name) {
    if (!Lower(name).starts_with(Lower(word))) return;
    const size_t dot = name.find('.', word.size());  // A part at a time.
    matches.insert(dot == std::string::npos ? name : name.substr(0, dot + 1));
  };
  const std::vector<std::string> relations = RelationNames(session);
  std::ranges::for_each(relations, offer);
  const std::string qualifier = word.substr(0, word.rfind('.') + 1);
  if (qualifier.empty() || matches.empty()) {
    for (const std::string& column : ColumnNames(session, statement, relations))
      offer(qualifier + column);
  }
  if (matches.empty() && !word.empty()) {
    const bool is_lower = word == Lower(word);
    for (const std::string& keyword : SplitText(kKeywords, ' '))
      offer(is_lower ? Lower(keyword) : keyword);
    for (const auto& functions : {SplitText(kTableFunctions, ' '), functions::FunctionNames()}) {
      for (const std::string& function : functions) offer(is_lower ? function : Upper(function));
    }
  }
  return {matches.begin(), matches.end()};
}

}  // namespace headrace::cli
