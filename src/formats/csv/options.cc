#include "formats/csv/options.h"

namespace headrace::formats {
namespace {

char Character(const Options& options, std::string_view key, std::string_view fallback) {
  const std::string text = options.Text(key, fallback);
  if (text.size() > 1) {
    throw Error("INVALID_OPTION_VALUE", "`{}` must be one ASCII character, not '{}'", key, text);
  }
  return text.empty() ? '\0' : text[0];
}

/// A tab may be spelled with a backslash, and a backslash with two.
std::string Separator(const Options& options) {
  const std::string text = options.Text("sep", options.Text("delimiter", ","));
  std::string separator;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool escaped = text[i] == '\\' && i + 1 < text.size();
    if (escaped) ++i;
    separator += escaped && text[i] == 't' ? '\t' : text[i];
  }
  if (separator.empty() || separator.find_first_of("\r\n") != std::string::npos) {
    throw Error("INVALID_OPTION_VALUE", "`sep` must not be empty or hold a line break");
  }
  return separator;
}

}  // namespace

CsvOptions::CsvOptions(const Options& options, const Settings& settings)
    : ReadOptions(options, settings),
      separator(Separator(options)),
      quote(Character(options, "quote", "\"")),
      escape(Character(options, "escape", "\\")),
      comment(Character(options, "comment", "")),
      may_double_quotes(quote && !options.Has("escape")),
      may_join_lines(quote && !options.Has("multiLine")),
      separator_given(options.Has("sep") || options.Has("delimiter")),
      skip_rows_given(options.Has("skipRows")),
      trim_leading(options.Bool("ignoreLeadingWhiteSpace", false)),
      trim_trailing(options.Bool("ignoreTrailingWhiteSpace", false)),
      null_value(options.Text("nullValue", "")),
      empty_value(options.Text("emptyValue", "")),
      nan_value(options.Text("nanValue", "NaN")),
      positive_infinity(options.Text("positiveInf", "Inf")),
      negative_infinity(options.Text("negativeInf", "-Inf")),
      header(options.Bool("header", false)),
      skip_rows(options.Int("skipRows", 0)),
      enforce_schema(options.Bool("enforceSchema", true)),
      prefer_date(options.Bool("preferDate", true)),
      dates_are_timestamps(!options.Has("timestampFormat") &&
                           options.Text("dateFormat", "yyyy-MM-dd") == "yyyy-MM-dd") {
  const std::string handling = options.Text("unescapedQuoteHandling", "STOP_AT_DELIMITER");
  if (!EqualsIgnoreCase(handling, "STOP_AT_DELIMITER")) {
    throw Unsupported(fmt::format("unescapedQuoteHandling '{}'", handling));
  }
}

}  // namespace headrace::formats
