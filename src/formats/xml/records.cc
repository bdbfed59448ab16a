#include "formats/xml/records.h"

#include <algorithm>
#include <pugixml.hpp>
#include <utility>

namespace headrace::formats {
namespace {

constexpr std::string_view kAfterName = " \t\r\n/><";
constexpr size_t kOtherNamesMax = 5;
constexpr size_t kNone = std::string_view::npos;

constexpr std::pair<std::string_view, std::string_view> kOpaque[] = {
    {"<!--", "-->"}, {"<![CDATA[", "]]>"}, {"<?", "?>"}};

}  // namespace

size_t XmlRecords::Find(std::string_view text, size_t from) {
  do {
    if (const size_t found = part_.rest().find(text, from); found != kNone) return found;
  } while (part_.Extend());
  return part_.rest().size();
}

size_t XmlRecords::FindAny(std::string_view characters, size_t from) {
  do {
    const size_t found = part_.rest().find_first_of(characters, from);
    if (found != kNone) return found;
  } while (part_.Extend());
  return part_.rest().size();
}

void XmlRecords::Drop(size_t bytes) {
  part_.Take(bytes, std::ranges::count(part_.rest().substr(0, bytes), '\n'));
}

XmlRecords::Tag XmlRecords::Markup(size_t& at, bool is_outside) {
  while (part_.rest().size() < at + 9 && part_.Extend()) continue;
  const std::string_view start = part_.rest().substr(at, 9);
  for (const auto& [open, close] : kOpaque) {
    if (!start.starts_with(open)) continue;
    at = Find(close, at + open.size());
    return Tag::kOther;
  }
  const bool closes = start.starts_with("</");
  const size_t name_at = at + 1 + closes;
  at = FindAny(kAfterName, name_at);
  const std::string_view name = part_.rest().substr(name_at, at - name_at);
  if (options_.Local(name) != row_tag_) {
    if (is_outside && other_names_.size() < kOtherNamesMax && !name.starts_with('!') &&
        std::ranges::count(other_names_, Excerpt(name)) == 0) {
      other_names_.push_back(Excerpt(name));
    }
    return Tag::kOther;
  }
  // No attribute holds a `<`, so a stray quote spoils no more than its tag.
  for (char quote = 0;; ++at) {
    at = FindAny("<>\"'", at);
    const char found = at < part_.rest().size() ? part_.rest()[at] : '<';
    if (found == '<') return closes ? Tag::kEnd : Tag::kStart;
    if (found == '>' && !quote) break;
    if (found != '>' && (!quote || found == quote)) quote = quote ? 0 : found;
  }
  ++at;
  return closes ? Tag::kEnd : part_.rest()[at - 2] == '/' ? Tag::kEmpty : Tag::kStart;
}

bool XmlRecords::Next() {
  Tag tag = Tag::kOther;
  while (tag != Tag::kStart && tag != Tag::kEmpty) {
    Drop(std::exchange(size_, 0));
    Drop(Find("<", 0));
    if (part_.rest().empty()) return false;
    tag = Markup(size_, /*is_outside=*/true);
  }
  for (int64_t depth = tag == Tag::kStart; depth > 0;) {
    size_ = Find("<", size_);
    if (size_ == part_.rest().size()) break;
    tag = Markup(size_, /*is_outside=*/false);
    depth += (tag == Tag::kStart) - (tag == Tag::kEnd);
  }
  return true;
}

std::string DeclaredEncoding(std::string_view start) {
  const size_t end = start.find("?>");
  if (!start.starts_with("<?xml") || end == kNone) return "";
  pugi::xml_document document;
  document.load_buffer(start.data(), end + 2, pugi::parse_declaration | pugi::parse_fragment,
                       pugi::encoding_utf8);
  const std::string name = Upper(document.first_child().attribute("encoding").value());
  // A declaration that can be read byte by byte is in none of the wide encodings, whatever it says.
  return name.starts_with("UTF") ? "" : name;
}

bool LacksRootEnd(std::string_view head, std::string_view tail) {
  tail = Trim(tail);
  size_t at = head.find('<');
  while (at != kNone && head.substr(at + 1).find_first_of("?!") == 0) {
    at = head.find('<', head.substr(at).starts_with("<!--") ? head.find("-->", at) : at + 1);
  }
  if (!tail.ends_with('>')) return head.find('<') != kNone;
  if (at == kNone) return Trim(head) == tail;
  const std::string_view root =
      head.substr(at + 1, head.find_first_of(kAfterName, at + 1) - at - 1);
  const std::string_view last = tail.substr(std::min(tail.rfind('<'), tail.size() - 1) + 1);
  if (last.starts_with(root) && last.ends_with("/>")) return false;
  if (last.ends_with("-->") || last.ends_with("?>"))
    return tail.find(fmt::format("</{}", root)) == kNone;
  return !last.starts_with('/') || Trim(last.substr(1, last.size() - 2)) != root;
}

}  // namespace headrace::formats
