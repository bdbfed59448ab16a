#include "incremental/cdc/change_target.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "delta/column_mapping.h"

namespace headrace::incremental {
namespace {

using Json = nlohmann::json;

/// False if one of `names` is not among the columns.
bool Locate(const Json& names, const Schema& payload, std::vector<size_t>& positions) {
  for (const Json& name : names) {
    const auto found = std::ranges::find(payload, name.get<std::string>(), StoredName);
    if (found == payload.end()) return positions.clear(), false;
    positions.push_back(found - payload.begin());
  }
  return true;
}

}  // namespace

bool ChangeRules::NeedsValues() const {
  return history || lists_columns || std::ranges::count(ignores_null, true) > 0;
}

bool IsComputed(const Field& column) {
  return column.metadata.contains("delta.generationExpression") ||
         column.metadata.contains("delta.identity.start");
}

std::string StoredName(const Field& column) {
  return Lower(PhysicalName(column, delta::Mapping::kName));
}

std::string ChangeTarget::ToJson() const {
  const auto names = [&](const std::vector<size_t>& positions) {
    std::vector<std::string> all;
    for (const size_t at : positions) all.push_back(StoredName(payload[at]));
    return all;
  };
  Json columns = Json::object();
  for (size_t i = 0; i < payload.size(); ++i) {
    columns[StoredName(payload[i])] = {{"ignores_null", bool{rules.ignores_null[i]}},
                                       {"tracked", bool{rules.tracked[i]}}};
  }
  return Json{{"history", rules.history},
              {"lists_columns", rules.lists_columns},
              {"keys", names(key_columns)},
              {"sequence", names(sequence_columns)},
              {"columns", columns}}
      .dump();
}

std::optional<ChangeTarget> ChangeTarget::FromJson(const std::string& text,
                                                   const delta::Metadata& table,
                                                   const DataType& stored_sequence) {
  const Json json = Json::parse(text);
  ChangeTarget target{.rules = {json.at("history"), json.at("lists_columns")},
                      .sequence_type = stored_sequence};
  for (const Field& field : table.schema) {
    const bool is_bound = target.rules.history && (EqualsIgnoreCase(field.name, kStartColumn) ||
                                                   EqualsIgnoreCase(field.name, kEndColumn));
    if (is_bound) target.sequence_type = AsNullable(field.type);
    const Json known = json.at("columns").value(StoredName(field), Json::object());
    if (is_bound || (known.empty() && IsComputed(field))) continue;
    target.payload.push_back({field.name, AsNullable(field.type), true, field.metadata});
    target.rules.ignores_null.push_back(known.value("ignores_null", false));
    target.rules.tracked.push_back(known.value("tracked", true));
  }
  if (!Locate(json.at("keys"), target.payload, target.key_columns)) return std::nullopt;
  Locate(json.at("sequence"), target.payload, target.sequence_columns);
  target.rules.is_key.resize(target.payload.size());
  for (const size_t key : target.key_columns) target.rules.is_key[key] = true;
  return target;
}

}  // namespace headrace::incremental
