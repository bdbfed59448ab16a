#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/source_text.h"
#include "sql/statement.h"

namespace headrace::sql {

/// A `${key}` that had no value, and so became empty text.
struct UndefinedKey {
  std::string key;
  Place place;
};

/// Statements separated by semicolons or by an exported notebook's cell breaks, parsed one at a
/// time so that each sees the values that those before it set. Places refer to the text as it was
/// given.
class Script {
 public:
  /// `file` names the text in places. `parameters` are what `:name` means inside IDENTIFIER().
  Script(std::string text, std::string_view file, Options parameters = {});

  /// The next statement, with each `${key}` replaced from `values`, which also give the dialect;
  /// nullopt at the end. After a throw, the next call goes on with the statement that follows.
  std::optional<Statement> Next(const Options& values);

  /// Those met so far, outside comments, in order.
  const std::vector<UndefinedKey>& undefined_keys() const { return undefined_keys_; }

 private:
  /// Takes the text up to the next semicolon, and that.
  SourceText TakeStatement(const Options& values);
  /// Takes the text up to `end`, replacing each `${key}` that starts before it.
  void TakeReplacing(size_t end, const Options& values, SourceText& out);
  std::string_view TakeUntil(size_t end);

  std::string text_;
  Options parameters_;
  size_t offset_ = 0;
  Place place_;  // Of `offset_`.
  std::vector<UndefinedKey> undefined_keys_;
};

}  // namespace headrace::sql
