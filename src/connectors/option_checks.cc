#include "connectors/option_checks.h"

#include <algorithm>

#include "base/error.h"

namespace headrace::connectors {

int64_t IntAtLeast(const Options& options, std::string_view key, int64_t least, int64_t fallback) {
  const int64_t value = options.Int(key, fallback);
  if (value >= least) return value;
  throw Error("INVALID_OPTION_VALUE", "`{}` must be at least {}, not {}", key, least, value);
}

std::chrono::milliseconds DurationOf(const Options& options, std::string_view key,
                                     std::string_view fallback, std::string_view unit) {
  constexpr std::pair<std::string_view, int64_t> kUnits[] = {
      {"ms", 1}, {"s", 1000}, {"m", 60'000}, {"min", 60'000}, {"h", 3'600'000}, {"d", 86'400'000}};
  constexpr int64_t kMillisMax = int64_t{1} << 42;  // Fits a clock's nanoseconds.
  const std::string text = Lower(Trim(options.Text(key, fallback)));
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::optional<int64_t> count = ParseInt(text.substr(0, digits));
  if (digits < text.size()) unit = Trim(std::string_view(text).substr(digits));
  for (const auto& [name, millis] : kUnits) {
    if (count && name == unit && *count <= kMillisMax / millis)
      return std::chrono::milliseconds(*count * millis);
  }
  throw Error("INVALID_OPTION_VALUE", "`{}` must be a time such as 500ms, 10s or 15m, not '{}'",
              key, text);
}

}  // namespace headrace::connectors
