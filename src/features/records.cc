#include "features/records.h"

namespace headrace::features {
namespace {

Error Taken(const std::string& kind, const std::string& name) {
  return Error("RESOURCE_ALREADY_EXISTS", "the {} {} exists already", kind, name);
}

}  // namespace

std::optional<Json> Records::Find(const std::string& name) const {
  const auto text = catalog_.Look([&](const auto& names) { return names.Record(kind_, name); });
  return text ? std::optional(Json::parse(*text)) : std::nullopt;
}

Json Records::Get(const std::string& name) const {
  if (std::optional<Json> found = Find(name)) return *std::move(found);
  throw Error(kNotFound, "there is no {} {}", kind_, Excerpt(name));
}

std::vector<std::string> Records::AllTexts(const std::string& name_prefix) const {
  return catalog_.Look([&](const auto& names) { return names.RecordsOf(kind_, name_prefix); });
}

std::vector<Json> Records::All(const std::string& name_prefix) const {
  std::vector<Json> all;
  for (const std::string& text : AllTexts(name_prefix)) all.push_back(Json::parse(text));
  return all;
}

void Records::CheckFree(const std::string& name) const {
  if (Find(name)) throw Taken(kind_, name);
}

void Records::Add(const std::string& name, const Json& definition) const {
  catalog_.Update([&](catalog::NamesEditor& names) {
    if (names.Record(kind_, name)) throw Taken(kind_, name);
    names.PutRecord(kind_, name, JsonText(definition));
  });
}

void Records::Replace(const std::string& name, const Json& before, const Json& after) const {
  catalog_.Update([&](catalog::NamesEditor& names) {
    if (Json::parse(names.Record(kind_, name).value_or("null")) != before)
      throw Error("RESOURCE_CONFLICT", "the {} {} was changed meanwhile", kind_, name)
          .Hint("try again");
    names.PutRecord(kind_, name, JsonText(after));
  });
}

void Records::Remove(const std::string& name) const {
  Get(name);
  catalog_.Update([&](catalog::NamesEditor& names) { names.RemoveRecord(kind_, name); });
}

}  // namespace headrace::features
