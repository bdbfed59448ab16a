#include "connect/server/calls.h"
#include "types/setting_table.h"

namespace headrace::connect {

void AnswerConfig(Request& request, const Message& operation, const Draft& response) {
  const std::string_view kind = operation.Which("op_type");
  if (kind.empty()) throw operation.Refusal("op_type", "operation on settings");
  const Message m = operation[kind];
  const Options own = request.Configuration();
  const auto answer = [&](const std::string& key, const std::optional<std::string>& value) {
    const Draft pair = response.Add("pairs").Set("key", key);
    if (value) pair.Set("value", *value);
  };

  if (kind == "set") {
    for (const Message& pair : m.List("pairs"))
      request.Configure(pair.Text("key"), pair.Text("value"));
  } else if (kind == "unset") {
    for (const std::string& key : m.Texts("keys")) {
      if (request.dataset_call() && IsQuerySetting(key)) {
        request.Execute({sql::Set{key, DefaultOfSetting(key)}});
      } else {
        request.session().WithSql([&](auto& sql) { sql.scope().configuration.Erase(key); });
      }
    }
  } else if (kind == "get_with_default") {
    for (const Message& pair : m.List("pairs")) {
      const std::string key = pair.Text("key");
      answer(key, own.Has(key) ? own.Get(key) : pair.TextIfAny("value"));
    }
  } else if (kind == "get_all") {
    const std::string prefix = m.Text("prefix");
    for (const auto& [key, value] : own) {
      if (key.starts_with(prefix)) answer(key.substr(prefix.size()), value);
    }
  } else {
    for (const std::string& key : m.Texts("keys")) {
      const auto value = own.Has(key) ? own.Get(key) : DefaultOfSetting(key);
      if (kind == "get" && !value) throw Error("SQL_CONF_NOT_FOUND", "{} is not set", key);
      const bool modifiable = DefaultOfSetting(key).has_value();
      answer(key, kind == "is_modifiable" ? fmt::format("{}", modifiable) : value);
    }
  }
}

}  // namespace headrace::connect
