#include <algorithm>

#include "base/uuid.h"
#include "session/command.h"

namespace headrace::session {
namespace {

using catalog::Connection;
using catalog::Securable;
using warehouse::Access;
using warehouse::Warehouse;

/// Where the credentials go that a statement gives as text.
constexpr const char* kOwnScope = "@connections";

constexpr const char* kCredential = "SERVICE_CREDENTIAL";

/// Each list has spaces between its options.
struct Kind {
  std::string_view type;
  std::string_view required;
  std::string_view optional;
  std::string_view credentials;
};

constexpr Kind kKinds[] = {
    {"POSTGRESQL", "host user", "port database sslmode sslrootcert trustservercertificate",
     "password"},
    {"KAFKA", "bootstrap_servers",
     "credential sasl_mechanism user schema_registry_url schema_registry_api_key",
     "password schema_registry_api_secret"},
    {kCredential, "", "profile role_arn external_id access_key_id", "secret_access_key"},
};

const Kind& KindOf(const std::string& type) {
  const Kind* kind = std::ranges::find(kKinds, type, &Kind::type);
  if (kind != std::end(kKinds)) return *kind;
  throw Unsupported(fmt::format("a connection of the type {}", type))
      .Hint("use KAFKA or POSTGRESQL, or read the database's Debezium events with from_debezium");
}

void CheckOptions(const sql::DefineConnection& define, const Kind& kind) {
  const std::vector<std::string> known =
      SplitText(Trim(fmt::format("{} {} {}", kind.required, kind.optional, kind.credentials)), ' ');
  std::set<std::string> given;
  for (const auto& option : define.options) {
    if (std::ranges::count(known, option.key) == 0) {
      throw Error("CONNECTION_OPTION_NOT_SUPPORTED", "a {} connection has no option `{}`",
                  kind.type, option.key)
          .Hint("it takes " + JoinText(known, ", "));
    }
    if (!given.insert(option.key).second)
      throw Error("DUPLICATE_KEY", "the option `{}` is given twice", option.key);
  }
  for (const std::string& key : SplitText(kind.required, ' ')) {
    if (key.empty() || given.contains(key)) continue;
    throw Error("MISSING_CONNECTION_OPTION", "a {} connection needs `{}`", kind.type, key);
  }
}

void StoreOptions(const sql::DefineConnection& define, const catalog::Secrets& secrets,
                  Connection& connection) {
  const Kind& kind = KindOf(connection.type);
  CheckOptions(define, kind);
  for (const auto& [key, text, secret] : define.options) {
    if (secret) {
      connection.secrets[key] = *secret;
    } else if (std::ranges::count(SplitText(kind.credentials, ' '), key) > 0) {
      secrets.Put(kOwnScope, (connection.secrets[key] = {kOwnScope, NewUuid()}).second, text);
    } else {
      connection.options[key] = text;
    }
  }
}

void ForgetCredentials(const Connection& connection, const catalog::Secrets& secrets) {
  const std::vector<std::string> stored = secrets.Keys(kOwnScope);
  for (const auto& [option, secret] : connection.secrets) {
    if (secret.first == kOwnScope && std::ranges::count(stored, secret.second) > 0)
      secrets.Delete(kOwnScope, secret.second);
  }
}

Result Describe(const Connection& connection) {
  std::vector<Value::Items> rows = {
      {"Name", connection.name}, {"Type", connection.type}, {"Comment", connection.comment}};
  for (const auto& [key, value] : connection.options) rows.push_back({key, value});
  for (const auto& [key, secret] : connection.secrets) {
    rows.push_back({key, secret.first == kOwnScope
                             ? "[REDACTED]"
                             : fmt::format("secret('{}', '{}')", secret.first, secret.second)});
  }
  return RowsResult(TextColumns({"info_name", "info_value"}), rows);
}

}  // namespace

Result Run(const Command& command, const sql::DefineConnection& define) {
  Warehouse& warehouse = command.warehouse();
  const bool alters = define.type.empty();
  Connection connection{Lower(define.name), define.type, define.comment};
  if (alters) {
    const Connection old = warehouse.catalog().Look(
        [&](const catalog::Names& names) { return names.GetConnection(define.name); });
    connection = {old.name, old.type, old.comment};
  }
  const bool replaces = alters || define.or_replace;
  const Access access = command.access();
  const Securable securable = Securable::Connection(define.name);
  if (replaces && warehouse.catalog().Look(
                      [&](const auto& names) { return !!names.FindConnection(define.name); })) {
    access.Require("MANAGE", securable);
  } else {
    access.Require(define.type == kCredential ? "CREATE SERVICE CREDENTIAL" : "CREATE CONNECTION",
                   Securable::Metastore());
  }
  for (const auto& option : define.options) {
    if (option.secret) access.Require("READ", Securable::Scope(option.secret->first));
  }
  StoreOptions(define, warehouse.secrets(), connection);
  std::optional<Connection> existing;
  warehouse.catalog().Update([&](catalog::NamesEditor& names) {
    existing = names.FindConnection(define.name);
    if (!existing) access.Own(names, securable);
    if (!existing || replaces) names.Put(connection);
  });
  if (!existing) return std::nullopt;
  ForgetCredentials(replaces ? *existing : connection, warehouse.secrets());
  if (replaces || define.if_not_exists) return std::nullopt;
  throw Error("CONNECTION_ALREADY_EXISTS", "there is already a connection `{}`", define.name);
}

Result Run(const Command& command, const sql::DropConnection& drop) {
  command.access().Require("MANAGE", Securable::Connection(drop.name));
  std::optional<Connection> dropped;
  command.warehouse().catalog().Update([&](catalog::NamesEditor& names) {
    dropped = drop.if_exists ? names.FindConnection(drop.name) : names.GetConnection(drop.name);
    names.RemoveConnection(drop.name);
  });
  if (dropped) ForgetCredentials(*dropped, command.warehouse().secrets());
  return std::nullopt;
}

Result Run(const Command& command, const sql::ShowConnections& show) {
  const Access access = command.access();
  if (show.name && !access.Sees(Securable::Connection(*show.name)))
    access.Require("USE CONNECTION", Securable::Connection(*show.name));
  return command.warehouse().catalog().Look([&](const catalog::Names& names) {
    if (show.name) return Describe(names.GetConnection(*show.name));
    std::vector<Value::Items> rows;
    for (const Connection& connection : names.Connections()) {
      if (access.Sees(Securable::Connection(connection.name)))
        rows.push_back({connection.name, connection.type, connection.comment});
    }
    return RowsResult(TextColumns({"name", "connection_type", "comment"}), rows);
  });
}

}  // namespace headrace::session
