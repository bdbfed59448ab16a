// Runs the SQL cases of tests/cases/queries, which hold Apache Spark 4.2.0's answers as PySpark
// collects them, and prints the failures by cause. HEADRACE_CASES names another folder or one file.

#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "plan/session.h"
#include "types/interval_text.h"
#include "types/value_text.h"
#include "types/variant.h"

namespace headrace::testing {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr double kPassShareMin = 0.99;
constexpr int kWrongMax = 0;

/// As Python prints a timedelta.
std::string Timedelta(int64_t micros) {
  const int64_t day = IntervalUnit(IntervalField::kDay);
  const int64_t rest = (micros % day + day) % day;
  const int64_t days = (micros - rest) / day;
  const int64_t seconds = rest / 1'000'000;
  return (days == 0 ? "" : fmt::format("{} day{}, ", days, std::abs(days) == 1 ? "" : "s")) +
         fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60) +
         (rest % 1'000'000 == 0 ? "" : fmt::format(".{:06}", rest % 1'000'000));
}

Json Encode(const Value& value, const DataType& type) {
  if (value.is_null()) return nullptr;
  if (type.IsIntegral()) return value.integer();
  if (type.IsFloating()) {
    return std::isfinite(value.real())
               ? Json(value.real())
               : Json(fmt::format("{}", std::isnan(value.real()) ? NAN : value.real()));
  }
  if (type.IsNested()) {
    Json items = Json::array();
    for (const Value& item : value.items()) {
      items.push_back(Encode(item, type.Is(TypeId::kMap)     ? DataType::Struct(type.fields())
                                   : type.Is(TypeId::kArray) ? type.element()
                                                             : type.fields()[items.size()].type));
    }
    if (type.Is(TypeId::kMap))
      std::sort(items.begin(), items.end(), [](const Json& a, const Json& b) {
        return a.dump(-1, ' ', true) < b.dump(-1, ' ', true);
      });
    return items;
  }
  if (type.Is(TypeId::kBoolean)) return value.boolean();
  if (type.Is(TypeId::kDayTimeInterval)) return Timedelta(value.integer());
  std::string text;
  if (type.Is(TypeId::kBinary)) {
    for (const unsigned char byte : value.text()) text += fmt::format("{:02x}", byte);
    return text;
  }
  if (type.Is(TypeId::kVariant)) {
    AppendVariantJson(VariantView(value.text()), {}, text, /*keep_zeros=*/true);
    return text;
  }
  text = FormatValue(value, type);
  const bool timestamp = type.Is(TypeId::kTimestamp) || type.Is(TypeId::kTimestampNtz);
  if (const size_t point = text.find('.'); timestamp && point != std::string::npos)
    text.resize(point + 7, '0');
  return text;
}

bool Same(const Json& a, const Json& b) {
  if (a.is_array() && b.is_array()) return std::equal(a.begin(), a.end(), b.begin(), b.end(), Same);
  if (!a.is_number_float() || !b.is_number_float()) return a == b;
  const double x = a, y = b;
  return std::abs(x - y) <= 1e-9 * std::max(std::abs(x), std::abs(y));
}

/// Empty if `answer` is the recorded one.
std::string Difference(const Json& recorded, const Answer& answer) {
  Json columns = Json::array(), rows = Json::array();
  for (const Field& field : answer.schema)
    columns.push_back(Json::array({field.name, field.type.ToString()}));
  for (const Value::Items& row : answer.rows)
    rows.push_back(Encode(row, DataType::Struct(answer.schema)));
  const auto differ = [](const Json& expected, const Json& got) {
    return fmt::format("expected {}\n         got {}", Excerpt(expected.dump(), 600),
                       Excerpt(got.dump(-1, ' ', false, Json::error_handler_t::replace), 600));
  };
  if (recorded.contains("error")) return differ(recorded["error"], rows);
  if (columns != recorded["columns"]) return differ(recorded["columns"], columns);
  if (recorded.value("ordered", false))
    return Same(rows, recorded["rows"]) ? "" : differ(recorded["rows"], rows);
  Json missing = Json::array();
  for (const Json& row : recorded["rows"]) {
    const auto found =
        std::find_if(rows.begin(), rows.end(), [&](const Json& other) { return Same(row, other); });
    if (found == rows.end()) {
      missing.push_back(row);
    } else {
      rows.erase(found);
    }
  }
  return missing.empty() && rows.empty() ? "" : differ(missing, rows);
}

class Tally {
 public:
  void Run(const fs::path& file) {
    Session session;
    session.Run(ReadFile(file.parent_path() / "fixtures.sql"));
    for (const std::string& line : SplitText(ReadFile(file), '\n')) {
      const Json recorded = line.empty() ? Json() : Json::parse(line);
      if (recorded.contains("sql")) Run(recorded, session);
    }
  }

  void Print() const {
    std::multimap<size_t, std::string, std::greater<>> ranked;
    for (const auto& [cause, cases] : failures_) {
      ranked.emplace(cases.size(),
                     fmt::format("{} x {}\n{}\n", cases.size(), cause, JoinText(cases, "\n")));
    }
    for (const auto& [count, text] : ranked) fmt::print("{}", text);
    fmt::print("passed {}/{}, wrong {}\n", passed, total, wrong);
  }

  int total = 0, passed = 0, wrong = 0;

 private:
  void Run(const Json& recorded, Session& session) {
    session.configuration = {};
    const Json configuration = recorded.value("conf", Json::object());
    for (const auto& [key, value] : configuration.items()) session.configuration.Set(key, value);
    const std::string sql = recorded["sql"], expected_error = recorded.value("error", "");
    std::string cause = "WRONG", detail;
    try {
      detail = Difference(recorded, session.Run(sql));
      wrong += !detail.empty();
    } catch (const Error& error) {
      cause = error.error_class();
      if (!error.Is(expected_error))
        detail = Excerpt(error.message(), 300) +
                 (expected_error.empty() ? "" : "; expected " + expected_error);
    }
    ++total;
    passed += detail.empty();
    if (detail.empty()) return;
    failures_[cause].push_back(
        fmt::format("  {}: {}\n    {}", recorded.value("id", ""), Excerpt(sql, 400), detail));
  }

  std::map<std::string, std::vector<std::string>> failures_;
};

TEST(Conformance, GivesSparksAnswers) {
  const char* chosen = std::getenv("HEADRACE_CASES");
  const fs::path cases = chosen ? chosen : HEADRACE_TESTS_DIR "/cases/queries";
  ASSERT_TRUE(fs::exists(cases)) << cases;
  Tally tally;
  if (fs::is_directory(cases)) {
    for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(cases), {})) {
      if (file.extension() == ".jsonl") tally.Run(file);
    }
  } else {
    tally.Run(cases);
  }
  tally.Print();
  EXPECT_LE(tally.wrong, kWrongMax);
  EXPECT_GE(tally.passed, kPassShareMin * tally.total);
}

}  // namespace
}  // namespace headrace::testing
