#include "functions/binding/function.h"
#include "functions/binding/missing.h"
#include "functions/binding/signature.h"

namespace headrace::functions {
namespace {

constexpr Text kPreface = R"(# Functions

These have Apache Spark 4.2's results, result types, column names and error classes, with ANSI mode on or off. This page is generated from the registry; see [adding a function](adding-a-function.md).

In a signature, `[x]` is optional, `...` repeats and `= v` is a default. An argument of another type is cast as Spark casts it, unless `!` follows the type. After `->` comes the result's type, or the parameter whose type it has. Patterns are Java's regular expressions and Spark's date patterns.

## Limits and differences

- A function makes no string of more than 1 GiB and no array of more than 67,108,864 elements.
- A STRING is UTF-8. A cast from BINARY gives U+FFFD for each bad sequence, as Spark shows it, and warns. `is_valid_utf8` and its kin look at the bytes under the cast.
- Percentiles, `mode`, `skewness`, `kurtosis`, `corr`, `covar_*` and most `regr_*` hold each group's values in memory.
- `exp`, the trigonometric functions and sums of doubles may differ from the JVM's in the last digit. Doubles print as on Java 17.
- Under `spark.sql.legacy.timeParserPolicy = LEGACY`, these are refused: reading `W` and `F`, zone names other than `UTC`, `GMT`, `CET`, `JST` and those of the contiguous United States, weeks before 1583, and writing a zone before 1900.
)";

std::string InTable(Text text) {
  std::string escaped;
  for (const char c : text) escaped += c == '|' ? "\\|" : Text(&c, 1);
  return escaped;
}

std::string LineFor(const Function& function) {
  std::vector<std::string> names;
  for (const FunctionName& name : NamesIn(function.signature)) names.push_back(Lower(name.called));
  Text rest = function.signature.substr(function.signature.find('('));
  if (rest.ends_with('?')) rest.remove_suffix(1);
  return fmt::format("| `{}` | `{}` | {} |\n", InTable(JoinText(names, "`, `")), InTable(rest),
                     InTable(function.summary));
}

}  // namespace

std::string FunctionReference() {
  std::string page(kPreface);
  Text topic;
  for (const FunctionGroup* group : FunctionGroups()) {
    if (std::exchange(topic, group->topic) != group->topic) {
      page += fmt::format("\n## {}\n\n| Name | Signature | Result |\n|---|---|---|\n", topic);
    }
    for (const Function& function : group->functions) {
      if (!function.summary.empty()) page += LineFor(function);
    }
  }
  page += "\n## Not supported\n\nThese are refused by name.\n\n| Kind | Names |\n|---|---|\n";
  for (const MissingFunctions& missing : AllMissingFunctions()) {
    page += fmt::format("| {} | `{}` |\n", missing.topic,
                        JoinText(SplitText(missing.names, ' '), "`, `"));
  }
  return page;
}

}  // namespace headrace::functions
