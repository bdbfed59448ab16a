#include "features/fields.h"

#include <algorithm>

#include "base/text.h"
#include "sql/parser.h"

namespace headrace::features {

Json ParseJson(std::string_view text, std::string_view what) {
  constexpr int kDepthMax = 200;
  try {
    return Json::parse(text, [&](int depth, Json::parse_event_t, Json&) {
      if (depth <= kDepthMax) return true;
      throw Error(kInvalid, "{} is nested more than {} deep", what, kDepthMax);
    });
  } catch (const Json::exception& error) {
    throw Error(kInvalid, "{} is not JSON: {}", what, error.what());
  }
}

std::string JsonText(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Fields Fields::operator[](const std::string& key) const {
  static const Json kAbsent;
  if (*this && !json_->is_object()) throw Invalid("must be an object");
  return Fields(json_->contains(key) ? json_->at(key) : kAbsent,
                path_.empty() ? key : path_ + "." + key);
}

Error Fields::Invalid(std::string_view problem) const {
  return Error(kInvalid, "{} {}", path_.empty() ? "the request" : "`" + path_ + "`", problem);
}

std::string Fields::Text() const {
  if (!json_->is_string()) throw Invalid(*this ? "must be a string" : "is required");
  if (Trim(json_->get_ref<const std::string&>()).empty()) throw Invalid("is empty");
  return *json_;
}

double Fields::Number() const {
  if (!json_->is_number()) throw Invalid(*this ? "must be a number" : "is required");
  return *json_;
}

catalog::TableName Fields::Name() const {
  // Databricks takes a name with hyphens without backquotes.
  const std::string text = Text();
  const sql::Name parts = text.find('`') == std::string::npos
                              ? SplitText(text, '.')
                              : Checked([&] { return sql::ParseName(text); });
  if (parts.size() != 3 || std::ranges::count(parts, "") > 0)
    throw Invalid(fmt::format("must be catalog.schema.name, not '{}'", Excerpt(text)));
  return catalog::TableName::Of(parts, {});
}

std::vector<Fields> Fields::Items() const {
  if (*this && !json_->is_array()) throw Invalid("must be a list");
  std::vector<Fields> items;
  for (const Json& item : *json_)
    items.emplace_back(item, fmt::format("{}[{}]", path_, items.size()));
  return items;
}

std::vector<std::string> Fields::Texts() const {
  std::vector<std::string> texts;
  for (const Fields& item : Items()) texts.push_back(item.Text());
  return texts;
}

std::map<std::string, std::string> Fields::TextMap() const {
  std::map<std::string, std::string> texts;
  for (const auto& [key, value] : json_->items()) texts[key] = (*this)[key].Text();
  return texts;
}

Fields Fields::Allow(const std::vector<std::string>& keys) const {
  if (!json_->is_object()) throw Invalid(*this ? "must be an object" : "is required");
  for (const auto& [key, value] : json_->items()) {
    if (value.is_null() || std::ranges::count(keys, key) > 0) continue;
    throw(*this)[key]
        .Invalid("is not supported")
        .Hint("the fields here are " + JoinText(keys, ", "));
  }
  return *this;
}

std::string Fields::OneOf(const std::vector<std::string>& keys,
                          std::vector<std::string> others) const {
  others.insert(others.begin(), keys.begin(), keys.end());
  Allow(others);
  const auto has = [&](const std::string& key) { return static_cast<bool>((*this)[key]); };
  if (std::ranges::count_if(keys, has) != 1)
    throw Invalid("needs exactly one of " + JoinText(keys, ", "));
  return *std::ranges::find_if(keys, has);
}

}  // namespace headrace::features
