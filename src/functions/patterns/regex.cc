#include "functions/patterns/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>

#include "base/text.h"
#include "functions/code_points.h"
#include "functions/patterns/java_syntax.h"

namespace headrace::functions {
namespace {

template <auto release>
struct Release {
  void operator()(auto* object) const { release(object); }
};

PCRE2_SPTR BytesOf(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
}

std::string MessageOf(int code) {
  PCRE2_UCHAR message[256];
  pcre2_get_error_message(code, message, sizeof message);
  return reinterpret_cast<const char*>(message);
}

pcre2_match_data* MatchDataFor(size_t groups) {
  thread_local std::unique_ptr<pcre2_match_data, Release<pcre2_match_data_free>> data;
  if (!data || pcre2_get_ovector_count(data.get()) <= groups) {
    data.reset(pcre2_match_data_create(groups + 1, nullptr));
  }
  return data.get();
}

}  // namespace

Regex Regex::Compile(std::string_view pattern) {
  const std::string translated = TranslateJavaRegex(pattern);
  int problem = 0;
  PCRE2_SIZE offset = 0;
  pcre2_code* code =
      pcre2_compile(BytesOf(translated), translated.size(), PCRE2_UTF, &problem, &offset, nullptr);
  if (!code) throw BadPattern(pattern, MessageOf(problem));
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
  uint32_t groups = 0;
  pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &groups);
  Regex regex;
  regex.code_.reset(code, pcre2_code_free);
  regex.group_count_ = groups;
  regex.empty_ = pattern.empty();
  return regex;
}

std::optional<size_t> Regex::GroupNamed(std::string_view name) const {
  const std::string terminated(name);
  const int number = pcre2_substring_number_from_name(code_.get(), BytesOf(terminated));
  return number < 0 ? std::nullopt : std::optional<size_t>(number);
}

std::vector<std::string_view> Regex::Split(std::string_view text, int64_t limit) const {
  std::vector<std::string_view> parts;
  size_t from = 0;
  for (Matches matches(*this, text); std::ssize(parts) + 1 != limit && matches.Next();) {
    if (matches.end() == 0 || (empty_ && matches.end() == text.size())) continue;
    parts.push_back(text.substr(from, matches.start() - from));
    from = matches.end();
  }
  parts.push_back(text.substr(from));
  return parts;
}

bool Matches::Next() {
  if (next_ > text_.size()) return false;
  pcre2_match_data* data = MatchDataFor(regex_.group_count_);
  const auto search = [&](uint32_t options) {
    return pcre2_match(regex_.code_.get(), BytesOf(text_), text_.size(), next_,
                       PCRE2_NO_UTF_CHECK | options, data, nullptr);
  };
  int result = search(0);
  if (result == PCRE2_ERROR_JIT_STACKLIMIT) result = search(PCRE2_NO_JIT);
  if (result == PCRE2_ERROR_NOMATCH) return false;
  if (result < 0) {
    throw Error("REGEX_LIMIT_EXCEEDED", "a regular expression gave up on '{}': {}", Excerpt(text_),
                MessageOf(result));
  }
  offsets_ = pcre2_get_ovector_pointer(data);
  next_ = end();
  if (start() == end())
    next_ += std::max<size_t>(FirstCharacters(text_.substr(next_), 1).size(), 1);
  return true;
}

std::string_view Matches::Group(size_t index) const {
  const size_t from = offsets_[2 * index];
  return from == PCRE2_UNSET ? std::string_view()
                             : text_.substr(from, offsets_[2 * index + 1] - from);
}

}  // namespace headrace::functions
