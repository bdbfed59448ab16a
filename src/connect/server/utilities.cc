#include <nlohmann/json.hpp>
#include <utility>

#include "base/text.h"
#include "connect/python/mounts.h"
#include "connect/server/calls.h"
#include "features/api.h"
#include "sql/lexer.h"

// dbutils, the REST API and what scripts need. A call is a relation's extension: its name is in
// the type, its arguments a JSON array.
namespace headrace::connect {
namespace {

Rows Names(const std::vector<std::string>& names) {
  Rows rows{{{"name", TypeId::kString}}};
  for (const std::string& name : names) rows.rows.push_back({name});
  return rows;
}

Rows Bytes(std::string bytes) { return {{{"bytes", TypeId::kBinary}}, {{std::move(bytes)}}}; }

/// The statements of a notebook's cell, each from its first token, and the line breaks before that.
Rows Statements(std::string_view text) {
  Rows rows{{{"lines_before", TypeId::kLong}, {"text", TypeId::kString}}};
  std::string statement;
  int64_t lines = 0, lines_before = 0;
  for (size_t at = 0; at <= text.size();) {
    const sql::Lexeme lexeme = at < text.size() ? sql::Scan(text, at) : sql::Lexeme{.text = ";"};
    const bool is_blank =
        lexeme.kind == sql::TokenKind::kSpace || lexeme.kind == sql::TokenKind::kComment;
    if (statement.empty()) lines_before = lines;
    if (lexeme.text == ";") {
      if (!statement.empty()) rows.rows.push_back({lines_before, std::exchange(statement, "")});
    } else if (!statement.empty() || !is_blank) {
      statement += lexeme.text;
    }
    lines += std::ranges::count(lexeme.text, '\n');
    at += lexeme.text.size();
  }
  return rows;
}

/// The arguments are the method, the path, the query and the body.
Rows CallApi(Request& request, const std::vector<std::string>& args) {
  features::Request call{args.at(0), args.at(1), {}, args.at(3)};
  const std::map<std::string, std::string> query = nlohmann::json::parse(args.at(2));
  for (const auto& [key, value] : query) call.query.Set(key, value);
  ClientSession& session = request.session();
  if (call.method != "GET" && !call.path.ends_with(":trainingSql"))
    request.RequireWrites(fmt::format("the call {} {}", call.method, Excerpt(call.path)));
  const warehouse::Scope scope = session.WithSql([](session::Session& sql) { return sql.scope(); });
  return Bytes(features::Answer({session.warehouse(), scope}, call));
}

}  // namespace

Rows AnswerUtilityCall(Request& request, const Message& extension) {
  const std::string type = extension.Text("type_url");
  if (type == "headrace/api")
    return CallApi(request, nlohmann::json::parse(extension.Text("value")));
  if (type == "headrace/awaitStreams") {
    request.session().streams().AwaitFinite(request.stop());
    return Names({});
  }
  if (type == "headrace/statements")
    return Statements(nlohmann::json::parse(extension.Text("value")).at(0).get<std::string>());
  if (type == "headrace/mounts") {
    request.session().RequirePython();
    return Bytes(MountsForPython(request.session().warehouse(), request.session().is_read_only()));
  }
  if (!type.starts_with("headrace/dbutils.")) throw Unsupported("the extension " + Excerpt(type));
  const std::string name = type.substr(type.find('.') + 1);
  const std::vector<std::string> args = nlohmann::json::parse(extension.Text("value"));
  if (name.starts_with("fs.")) return AnswerFileCall(request, name.substr(3), args);

  const catalog::Secrets& secrets = request.session().secrets();
  using catalog::Securable;
  const warehouse::Access access = request.session().access();
  if (name == "secrets.listScopes") {
    std::vector<std::string> scopes = secrets.Scopes();
    std::erase_if(scopes, [&](const auto& scope) { return !access.Sees(Securable::Scope(scope)); });
    return Names(scopes);
  }
  if (name.starts_with("secrets.")) access.Require("READ", Securable::Scope(args.at(0)));
  if (name == "secrets.get") return Bytes(secrets.Get(args.at(0), args.at(1)));
  if (name == "secrets.list") return Names(secrets.Keys(args.at(0)));
  throw Unsupported("dbutils." + name);
}

}  // namespace headrace::connect
