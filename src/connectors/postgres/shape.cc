#include "connectors/postgres/shape.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "connectors/restarts.h"

namespace headrace::connectors::postgres {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Column, name, type, modifier, number)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Shape, table_id, membership, keys, columns,
                                                complete, retired, former_names, left_out)

namespace {

constexpr int kFormatVersion = 1;

std::string PathIn(const std::string& folder) { return folder + "/columns.json"; }

}  // namespace

std::optional<Shape> Shape::Load(storage::FileSystem& files, const std::string& folder) {
  const std::string path = PathIn(folder);
  if (!files.Stat(path)) return std::nullopt;
  const auto json = nlohmann::json::parse(files.ReadAll(path), nullptr, false);
  if (json.is_object() && json.value("version", 0) == kFormatVersion) return json.get<Shape>();
  throw Error("CHECKPOINT_UNREADABLE", "{} is damaged, or from a later version of Headrace", path);
}

void Shape::Store(storage::FileSystem& files, const std::string& folder) const {
  nlohmann::json json = *this;
  json["version"] = kFormatVersion;
  files.Put(PathIn(folder), json.dump());
}

void Shape::MoveTo(std::vector<Column> next, const std::string& source) {
  std::vector<ptrdiff_t> places;
  for (const Column& old : columns) {
    const auto now = std::ranges::find(next, old.name, &Column::name);
    if (now == next.end()) {
      complete.erase(old.name);
      retired.insert(old.name);
      auto names = former_names.extract(old.name);
      const auto renamed = std::ranges::find(next, old.number, &Column::number);
      if (old.number == 0 || renamed == next.end()) continue;
      std::vector<std::string>& former = former_names[renamed->name] = {old.name};
      if (names) former.insert(former.end(), names.mapped().begin(), names.mapped().end());
      continue;
    }
    if (now->SparkType() != old.SparkType()) {
      throw Error(kFullRefreshNeeded, "{} has changed `{}` from {} to {}", source, old.name,
                  old.SparkType().ToSql(), now->SparkType().ToSql());
    }
    places.push_back(now - next.begin());
  }
  // Columns never move, so these have traded names.
  if (!std::ranges::is_sorted(places)) complete.clear();
  int last_number = 0;
  for (const auto* known : {&columns, &left_out}) {
    for (const Column& column : *known) last_number = std::max(last_number, column.number);
  }
  for (const Column& column : next) {
    if (column.number > last_number) complete.insert(column.name);
  }
  for (const Column& column : next) retired.erase(column.name);
  columns = std::move(next);
}

}  // namespace headrace::connectors::postgres
