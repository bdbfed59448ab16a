#include "catalog/volume.h"

#include <nlohmann/json.hpp>

namespace headrace::catalog {
namespace {

using Json = nlohmann::json;

constexpr const char* kKind = "volume";

Volume Parse(const std::string& text) {
  const Json json = Json::parse(text);
  return {TableName::Of(json.at("name"), {}), json.at("comment")};
}

}  // namespace

std::optional<Volume> Volume::Find(const Names& names, const TableName& name) {
  const auto text = names.Record(kKind, name.ToString());
  return text ? std::optional(Parse(*text)) : std::nullopt;
}

std::vector<Volume> Volume::All(const Names& names) {
  std::vector<Volume> volumes;
  for (const std::string& text : names.RecordsOf(kKind, "")) volumes.push_back(Parse(text));
  return volumes;
}

void Volume::Remove(NamesEditor& names, const TableName& name) {
  names.RemoveRecord(kKind, name.ToString());
}

void Volume::Store(NamesEditor& names) const {
  names.PutRecord(kKind, name.ToString(),
                  Json{{"name", name.Parts()}, {"comment", comment}}.dump());
}

}  // namespace headrace::catalog
