#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "base/json_text.h"
#include "base/text.h"
#include "connect/server/calls.h"
#include "delta/definition.h"
#include "sql/parser.h"

// spark.catalog. The client reads the columns of an answer by position.
namespace headrace::connect {
namespace {

using catalog::Relation;
using catalog::SchemaName;
using session::Session;

Schema Columns(std::initializer_list<DataType> types) {
  Schema schema;
  for (const DataType& type : types)
    schema.push_back({fmt::format("_{}", schema.size() + 1), type});
  return schema;
}

const DataType kText = TypeId::kString;
const DataType kFlag = TypeId::kBoolean;

Rows One(Value value, const DataType& type) { return {Columns({type}), {{std::move(value)}}}; }

/// Keeps the rows whose first cell fits a pattern with `*` and `|`.
Rows Matching(Rows rows, const std::optional<std::string>& pattern) {
  const std::vector<std::string> choices = SplitText(pattern.value_or("*"), '|');
  std::erase_if(rows.rows, [&](const Value::Items& row) {
    return std::ranges::none_of(choices, [&](const std::string& choice) {
      return ::fnmatch(std::string(Trim(choice)).c_str(), row[0].text().c_str(), FNM_CASEFOLD) == 0;
    });
  });
  return rows;
}

SchemaName Defaults(Request& request) {
  return request.session().WithSql([](Session& sql) { return sql.scope().defaults; });
}

std::vector<SchemaName> Schemas(Request& request) {
  return request.session().warehouse().catalog().Look(
      [](const catalog::Names& names) { return names.Schemas(); });
}

sql::Name TableOf(const Message& call) {
  sql::Name name = call.Has("db_name") ? sql::ParseName(call.Text("db_name")) : sql::Name();
  std::ranges::move(sql::ParseName(call.Text("table_name")), std::back_inserter(name));
  return name;
}

bool IsTemporary(Request& request, const sql::Name& name) {
  return name.size() == 1 && request.session().WithSql([&](Session& sql) {
    return sql.temporary_views().contains(Lower(name[0]));
  });
}

Value::Items TableRow(Request& request, const sql::Name& name) {
  if (IsTemporary(request, name)) return {name[0], {}, Value::Items(), {}, "TEMPORARY", true};
  warehouse::Warehouse& warehouse = request.session().warehouse();
  const Relation table = warehouse.Get(catalog::TableName::Of(name, Defaults(request)));
  const auto securable = catalog::Securable::Of(table.name);
  if (const auto access = request.session().access(); !access.Sees(securable))
    access.Require("SELECT", securable);
  const bool view = table.kind == Relation::Kind::kView;
  const auto snapshot = view ? nullptr : warehouse.LogOf(table)->Find();
  const std::string comment = snapshot ? delta::DefinitionOf(*snapshot).description : table.comment;
  return {table.name.name,
          table.name.parent.catalog,
          Value::Items{table.name.parent.schema},
          comment.empty() ? Value() : comment,
          view                     ? "VIEW"
          : table.location.empty() ? "MANAGED"
                                   : "EXTERNAL",
          false};
}

Rows Tables(std::vector<Value::Items> rows) {
  return {Columns({kText, kText, DataType::Array(kText), kText, kText, kFlag}), std::move(rows)};
}

Rows ListTables(Request& request, const Message& call) {
  const sql::Name schema = call.Has("db_name") ? sql::ParseName(call.Text("db_name")) : sql::Name();
  std::vector<Value::Items> rows;
  for (const auto& shown :
       request.Execute({sql::ShowTables{schema, call.TextIfAny("pattern")}}).rows) {
    sql::Name name = shown[2].boolean() ? sql::Name() : schema;
    if (name.empty() && !shown[2].boolean()) name.push_back(shown[0].text());
    name.push_back(shown[1].text());
    rows.push_back(TableRow(request, name));
  }
  return Tables(std::move(rows));
}

Rows ListColumns(Request& request, const sql::Name& name) {
  delta::Definition layout;
  const Schema columns = request.Resolve(sql::MakeQuery(sql::Table{name})).schema;
  if (!IsTemporary(request, name)) {
    warehouse::Warehouse& warehouse = request.session().warehouse();
    const Relation table = warehouse.Get(catalog::TableName::Of(name, Defaults(request)));
    if (table.kind != Relation::Kind::kView)
      layout = DefinitionOf(*warehouse.LogOf(table)->Latest());
  }
  Rows rows{Columns({kText, kText, kText, kFlag, kFlag, kFlag, kFlag})};
  for (const Field& field : columns) {
    const auto comment = field.metadata.find("comment");
    rows.rows.push_back(
        {field.name, comment == field.metadata.end() ? Value() : ParseJsonString(comment->second),
         field.type.ToString(), field.nullable,
         std::ranges::count(layout.partition_columns, field.name) > 0, false,
         std::ranges::count(layout.cluster_columns, sql::Name{field.name}) > 0});
  }
  return rows;
}

/// The schemas of a catalog, or just one.
Rows Databases(Request& request, const SchemaName& wanted, bool whole_catalog) {
  Rows rows{Columns({kText, kText, kText, kText})};
  for (const SchemaName& name : Schemas(request)) {
    if (whole_catalog ? name.catalog != wanted.catalog : name != wanted) continue;
    rows.rows.push_back(
        {name.schema, name.catalog, name.schema == "default" ? "default database" : "", ""});
  }
  return rows;
}

Rows Catalogs(Request& request) {
  std::set<std::string> names;
  for (const SchemaName& name : Schemas(request)) names.insert(name.catalog);
  Rows rows{Columns({kText, kText})};
  for (const std::string& name : names) rows.rows.push_back({name, {}});
  return rows;
}

Rows Functions(const std::vector<std::string>& names) {
  Rows rows{Columns({kText, kText, DataType::Array(kText), kText, kText, kFlag})};
  for (const std::string& name : names) rows.rows.push_back({name, {}, {}, {}, {}, true});
  return rows;
}

bool HasFunction(Request& request, const std::string& name) {
  return functions::FindFunction(name) || request.session().HasFunction(name);
}

}  // namespace

bool Exists(Request& request, const sql::Name& name) {
  if (name.size() == 2 && EqualsIgnoreCase(name[0], "global_temp")) {
    return request.session().global_views().Has(name[1]);
  }
  warehouse::Warehouse& warehouse = request.session().warehouse();
  if (warehouse::NamesPath(name)) {
    request.session().access().Require("SELECT", catalog::Securable::AnyFile());
    const std::string path =
        request.session().WithSql([&](Session& sql) { return sql.scope().Locate(name[1]); });
    return warehouse.LogAt(path)->Find() != nullptr;
  }
  return IsTemporary(request, name) ||
         warehouse.Find(catalog::TableName::Of(name, Defaults(request)));
}

Rows AnswerCatalogCall(Request& request, const Message& call) {
  using sql::NamespaceKind;
  const std::string_view kind = call.Which("cat_type");
  if (kind.empty()) throw call.Refusal("cat_type", "catalog call");
  const Message m = call[kind];
  const SchemaName defaults = Defaults(request);
  const auto name = [&](std::string_view field) { return sql::ParseName(m.Text(field)); };

  if (kind == "current_catalog") return One(defaults.catalog, kText);
  if (kind == "current_database") return One(defaults.schema, kText);
  if (kind == "set_current_catalog") {
    return request.Execute({sql::Use{NamespaceKind::kCatalog, name("catalog_name")}});
  }
  if (kind == "set_current_database") {
    return request.Execute({sql::Use{NamespaceKind::kSchema, name("db_name")}});
  }
  if (kind == "list_catalogs") return Matching(Catalogs(request), m.TextIfAny("pattern"));
  if (kind == "list_databases") {
    return Matching(Databases(request, defaults, true), m.TextIfAny("pattern"));
  }
  if (kind == "database_exists" || kind == "get_database") {
    Rows found = Databases(request, defaults.Complete(name("db_name")), false);
    if (kind == "database_exists") return One(!found.rows.empty(), kFlag);
    if (found.rows.empty())
      throw Error("SCHEMA_NOT_FOUND", "there is no schema {}", m.Text("db_name"));
    return found;
  }
  if (kind == "create_database") {
    return request.Execute({sql::CreateNamespace{.name = name("db_name"),
                                                 .if_not_exists = m.Bool("if_not_exists"),
                                                 .properties = m.TextMap("properties")}});
  }
  if (kind == "drop_database") {
    return request.Execute({sql::Drop{sql::Drop::Kind::kSchema, name("db_name"),
                                      m.Bool("if_exists"), m.Bool("cascade")}});
  }
  if (kind == "list_tables") return ListTables(request, m);
  if (kind == "list_views") {
    Rows all = ListTables(request, m);
    std::erase_if(all.rows,
                  [](const auto& row) { return row[4].text() != "VIEW" && !row[5].boolean(); });
    return all;
  }
  if (kind == "get_table") return Tables({TableRow(request, TableOf(m))});
  if (kind == "table_exists") return One(Exists(request, TableOf(m)), kFlag);
  if (kind == "list_columns") return ListColumns(request, TableOf(m));
  if (kind == "drop_view") {
    return request.Execute(
        {sql::Drop{sql::Drop::Kind::kView, name("view_name"), m.Bool("if_exists")}});
  }
  if (kind == "drop_temp_view") {
    return request.session().WithSql([&](Session& sql) {
      return One(sql.temporary_views().erase(Lower(m.Text("view_name"))) > 0, kFlag);
    });
  }
  if (kind == "drop_global_temp_view") {
    return One(request.session().global_views().Remove(m.Text("view_name")), kFlag);
  }
  if (kind == "function_exists") return One(HasFunction(request, m.Text("function_name")), kFlag);
  if (kind == "list_functions") {
    return Matching(Functions(functions::FunctionNames()), m.TextIfAny("pattern"));
  }
  if (kind == "get_function") {
    const std::string function = m.Text("function_name");
    if (HasFunction(request, function)) return Functions({function});
    throw Error("UNRESOLVED_ROUTINE", "there is no function {}", function);
  }
  if (kind == "refresh_by_path") return {};  // Every read sees the latest version.
  if (kind == "clear_cache") {
    request.session().WithKept([](Kept& kept) {
      kept.cached_tables.clear();
      kept.storage_levels.clear();
    });
    request.session().DropUnusedCaches();
    return {};
  }
  if (std::optional<Rows> rows = AnswerTableCall(request, kind, m)) return *std::move(rows);
  throw call.Refusal("cat_type", "catalog call");
}

}  // namespace headrace::connect
