#pragma once

#include <string>
#include <string_view>

#include "formats/bytes/text_part.h"
#include "formats/xml/options.h"

namespace headrace::formats {

/// Walks the outermost elements of one name in a file, and keeps only the one at hand in memory.
class XmlRecords {
 public:
  /// All three outlive it.
  XmlRecords(TextPart& text, std::string_view row_tag, const XmlOptions& options)
      : part_(text), row_tag_(options.Local(row_tag)), options_(options) {}

  /// Moves to the next record; false at the end. One that is never closed runs to the end.
  bool Next();
  std::string_view text() const { return part_.rest().substr(0, size_); }
  int64_t line() const { return part_.lines_taken() + 1; }
  /// The first few other elements that were seen outside records.
  const std::vector<std::string>& other_names() const { return other_names_; }

 private:
  enum class Tag { kOther, kStart, kEnd, kEmpty };

  /// Reads the markup that starts at `at`, and moves `at` past as much of it as matters.
  Tag Markup(size_t& at, bool is_outside);
  /// These look in the part's `rest`, which they make longer as needed. Its size means not found.
  size_t Find(std::string_view text, size_t from);
  size_t FindAny(std::string_view characters, size_t from);
  void Drop(size_t bytes);

  TextPart& part_;
  std::string_view row_tag_;
  const XmlOptions& options_;
  size_t size_ = 0;
  std::vector<std::string> other_names_;
};

/// The encoding that the declaration at the start of a file names, or empty.
std::string DeclaredEncoding(std::string_view start);

/// Whether a file that starts with `head` and ends with `tail` lacks the end of its root element.
bool LacksRootEnd(std::string_view head, std::string_view tail);

}  // namespace headrace::formats
