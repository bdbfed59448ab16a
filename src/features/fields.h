#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "catalog/table_name.h"

namespace headrace::features {

using Json = nlohmann::json;

inline constexpr std::string_view kInvalid = "INVALID_PARAMETER_VALUE";

/// Throws kInvalid for text that is not JSON, or is nested deeply. `what` names it.
Json ParseJson(std::string_view text, std::string_view what);
std::string JsonText(const Json& json);

/// A part of a definition, which knows its path and so can name itself in errors. The JSON outlives
/// it. A null counts as absent.
class Fields {
 public:
  explicit Fields(const Json& json, std::string path = "") : json_(&json), path_(std::move(path)) {}

  const Json& json() const { return *json_; }
  explicit operator bool() const { return !json_->is_null(); }
  Fields operator[](const std::string& key) const;

  /// These throw if it is absent, or of another kind.
  std::string Text() const;
  double Number() const;
  /// Of a name in three parts.
  catalog::TableName Name() const;

  std::string TextOr(std::string fallback) const { return *this ? Text() : std::move(fallback); }
  /// None if it is absent.
  std::vector<Fields> Items() const;
  std::vector<std::string> Texts() const;
  /// Of an object of strings; none if it is absent.
  std::map<std::string, std::string> TextMap() const;

  /// Throws if it is no object, or has a member beside these.
  Fields Allow(const std::vector<std::string>& keys) const;
  /// Which of `keys` it has. Throws unless it has exactly one, and beside it only `others`.
  std::string OneOf(const std::vector<std::string>& keys,
                    std::vector<std::string> others = {}) const;

  Error Invalid(std::string_view problem) const;
  /// What `read` returns. Its errors get this path.
  template <class Read>
  auto Checked(Read read) const {
    try {
      return read();
    } catch (Error& error) {
      throw error.Within("`" + path_ + "`");
    }
  }

 private:
  const Json* json_;
  std::string path_;
};

}  // namespace headrace::features
