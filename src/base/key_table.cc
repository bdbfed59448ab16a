#include "base/key_table.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "base/error.h"
#include "base/log.h"
#include "base/warning_scope.h"

namespace headrace {
namespace {

/// Bounds the memory that a server's clients can fill. Past it, a warning may repeat.
constexpr size_t kWarnedKeysMax = 10'000;

bool Matches(std::string_view pattern, std::string_view key) {
  const size_t star = pattern.find('*');
  if (star == pattern.npos) return EqualsIgnoreCase(pattern, key);
  if (!EqualsIgnoreCase(pattern.substr(0, star), key.substr(0, star))) return false;
  for (size_t rest = star; rest <= key.size(); ++rest) {
    if (Matches(pattern.substr(star + 1), key.substr(rest))) return true;
  }
  return false;
}

bool IsFirstWarning(const std::string& subject) {
  static std::mutex mutex;
  static std::set<std::string, LessIgnoreCase> warned;
  const std::lock_guard lock(mutex);
  if (warned.size() == kWarnedKeysMax) warned.clear();
  return warned.insert(subject).second;
}

}  // namespace

KeyTable::KeyTable(std::string noun, std::initializer_list<std::span<const KeyRule>> groups,
                   UnknownKey unknown)
    : noun_(std::move(noun)), unknown_(unknown) {
  for (const auto group : groups) rules_.insert(rules_.end(), group.begin(), group.end());
  std::ranges::stable_partition(
      rules_, [](const KeyRule& rule) { return rule.key.find('*') == rule.key.npos; });
}

const KeyRule* KeyTable::Find(std::string_view key) const {
  const auto found =
      std::ranges::find_if(rules_, [&](const KeyRule& rule) { return Matches(rule.key, key); });
  return found == rules_.end() ? nullptr : &*found;
}

void KeyTable::Check(std::string_view key, std::string_view value) const {
  const KeyRule* rule = Find(key);
  if (!rule) return CheckUnknown(key);
  const bool refused = rule->support == KeyRule::Support::kRefused;
  if (rule->values.empty()) {
    if (!refused) return;
    // The value may be a secret.
    throw Unsupported(fmt::format("the {} `{}`", noun_, key)).Hint(std::string(rule->note));
  }
  const std::vector<std::string> values = SplitText(rule->values, '|');
  if (std::ranges::any_of(values, [&](auto& one) { return EqualsIgnoreCase(one, Trim(value)); }))
    return;
  const std::string allowed = JoinText(values, " or ");
  if (!refused) {
    throw Error("INVALID_OPTION_VALUE", "`{}` must be {}, not '{}'", key, allowed, Excerpt(value));
  }
  throw Unsupported(fmt::format("the {} `{}` with the value '{}'", noun_, key, Excerpt(value)))
      .Hint(rule->note.empty() ? "it can only be " + allowed : std::string(rule->note));
}

void KeyTable::Check(const Options& options) const {
  for (const auto& [key, value] : options) Check(key, value);
}

void KeyTable::CheckUnknown(std::string_view key) const {
  if (unknown_ == UnknownKey::kPass) return;
  std::vector<std::string> known, effective;
  for (const KeyRule& rule : rules_) {
    if (rule.key.find('*') != rule.key.npos) continue;
    known.emplace_back(rule.key);
    if (rule.support != KeyRule::Support::kHarmless) effective.emplace_back(rule.key);
  }
  const std::string hint = DidYouMean(key, known);
  // Keys with dots share long prefixes, so that one is often near another without being a typo.
  const bool is_typo =
      !hint.empty() && key.find('.') == key.npos && hint == DidYouMean(key, effective);
  const std::string subject = fmt::format("{} `{}`", noun_, Excerpt(key));
  if (unknown_ == UnknownKey::kRefuse || is_typo)
    throw Error("UNKNOWN_OPTION", "there is no {}", subject).Hint(hint);
  const std::string message = fmt::format("the {} is unknown and has no effect{}{}", subject,
                                          hint.empty() ? "" : "; ", hint);
  if (IsFirstWarning(subject)) {
    Warn(message);
  } else if (const WarningScope::Listener* listener = WarningScope::Current()) {
    (*listener)(message);  // The log has it already, but this call or update may not.
  }
}

}  // namespace headrace
