#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"

// What Headrace accepts: settings, options, table properties and the keys of project files. Each
// is honoured, or is known to change no result, or is refused by name.
//
//   constexpr KeyRule kCsvOptions[] = {
//       Honoured("mode", "PERMISSIVE").OneOf("PERMISSIVE|DROPMALFORMED|FAILFAST"),
//       Harmless("maxColumns"),
//       Refused("locale", "en-US|en").Note("parse the text with to_date")};
//   KeyTable("CSV option", {kCsvOptions, kFileOptions}, UnknownKey::kWarn).Check(options);
namespace headrace {

struct KeyRule {
  enum class Support { kHonoured, kHarmless, kRefused };

  constexpr KeyRule OneOf(std::string_view allowed) const {
    return {key, support, default_value, allowed, note};
  }
  constexpr KeyRule Note(std::string_view text) const {
    return {key, support, default_value, values, text};
  }

  /// In any letter case. Each `*` stands for any text.
  std::string_view key;
  Support support = Support::kHonoured;
  /// Empty if there is none.
  std::string_view default_value;
  /// The values that pass, in any letter case and with `|` between them. If there are none, a
  /// refused key passes with no value, and any other key with all.
  std::string_view values;
  /// What an honoured key does; for a refused one, what to do instead.
  std::string_view note;
};

constexpr KeyRule Honoured(std::string_view key, std::string_view default_value = {}) {
  return {key, KeyRule::Support::kHonoured, default_value, {}, {}};
}

/// A key that changes no result, whatever its value.
constexpr KeyRule Harmless(std::string_view key, std::string_view default_value = {}) {
  return {key, KeyRule::Support::kHarmless, default_value, {}, {}};
}

/// A key that Headrace does not follow. `unless` has the values that ask for what it does anyway,
/// the default first.
constexpr KeyRule Refused(std::string_view key, std::string_view unless = {}) {
  return {key, KeyRule::Support::kRefused, unless.substr(0, unless.find('|')), unless, {}};
}

/// What becomes of a key that no rule covers.
enum class UnknownKey {
  kPass,
  kWarn,  ///< Once in the log. A typo of an undotted key that has an effect is refused.
  kRefuse,
};

/// Safe to share among threads.
class KeyTable {
 public:
  /// `noun` is what messages call a key: "setting", "CSV option". The rules' texts must outlive the
  /// table. A rule without `*` wins over one with it; otherwise the first that fits wins.
  KeyTable(std::string noun, std::initializer_list<std::span<const KeyRule>> groups,
           UnknownKey unknown);

  /// Null for an unknown key.
  const KeyRule* Find(std::string_view key) const;

  /// Throws UNSUPPORTED_FEATURE for a refused key, INVALID_OPTION_VALUE for another key's value
  /// that is not among its rule's, and UNKNOWN_OPTION as `unknown` says. The caller adds the place.
  /// A key whose value is no text is checked with an empty one.
  void Check(std::string_view key, std::string_view value = {}) const;
  void Check(const Options& options) const;

 private:
  void CheckUnknown(std::string_view key) const;

  std::string noun_;
  std::vector<KeyRule> rules_;
  UnknownKey unknown_;
};

}  // namespace headrace
