#include "connectors/files/schema_history.h"

#include "base/error.h"
#include "base/text.h"
#include "connectors/files/schema_changes.h"
#include "types/schema_json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace headrace::connectors {
namespace {

// Four lines: this one, the format, and the data and the partition columns in Spark's JSON form.
constexpr std::string_view kHeading = "headrace file schema 1";

std::string PathOf(const std::string& folder, int64_t number) {
  return storage::JoinPath(folder, fmt::format("{:010}", number));
}

Error Unreadable(const std::string& path) {
  return {"CHECKPOINT_UNREADABLE", "{} is damaged, or from a later version of Headrace", path};
}

constexpr std::string_view kOriginHeading = "headrace file origin 1\n";

// A JSON object follows on a line for each set of options.
constexpr std::string_view kOptionsHeading = "headrace file options 1\n";

std::optional<Origin> LoadOrigin(storage::FileSystem& files, const std::string& folder) {
  const std::string path = storage::JoinPath(folder, "origin");
  if (!files.Stat(path)) return std::nullopt;
  const std::string text = files.ReadAll(path);
  if (!text.starts_with(kOriginHeading)) return std::nullopt;
  return Origin::FromLine(std::string_view(text).substr(kOriginHeading.size()));
}

}  // namespace

std::optional<FileSchema> LoadSchema(storage::FileSystem& files, const std::string& folder) {
  int64_t last = -1;
  for (const storage::FileInfo& file : files.List(folder)) {
    last = std::max(last, ParseInt(storage::BaseName(file.path)).value_or(-1));
  }
  if (last < 0) return std::nullopt;
  const std::vector<std::string> lines = SplitText(files.ReadAll(PathOf(folder, last)), '\n');
  if (lines.size() < 4 || lines[0] != kHeading) throw Unreadable(PathOf(folder, last));
  return FileSchema{last, lines[1], SchemaFromJson(lines[2]), SchemaFromJson(lines[3])};
}

std::optional<FileSchema> InheritSchema(storage::FileSystem& files, const std::string& folder,
                                        const Origin& origin, std::string_view format,
                                        const Options& shaping,
                                        const std::optional<FileSchema>& own,
                                        const ListingOptions& listing) {
  std::optional<FileSchema> best;
  for (const storage::FileInfo& other : files.List(folder.substr(0, folder.rfind('/')))) {
    if (!other.is_directory || storage::BaseName(other.path) == storage::BaseName(folder)) continue;
    std::optional<FileSchema> schema = LoadSchema(files, other.path);
    if (!schema || (!format.empty() && !EqualsIgnoreCase(format, schema->format))) continue;
    if (best && schema->number <= best->number) continue;
    if (own && (schema->number <= own->number || !NewFieldNames(schema->data, own->data).empty()))
      continue;
    const std::vector<Options> fitting = LoadShapingOptions(files, other.path);
    if (!fitting.empty() && std::ranges::count(fitting, shaping) == 0) continue;
    std::optional<Origin> then = LoadOrigin(files, other.path);
    if (!then) then = Origin::OfFolder(files, other.path, origin);
    if (then && KinshipOf(files, *then, origin, listing) >= dataflow::Kinship::kOverlapping)
      best = std::move(schema);
  }
  return best;
}

void StoreOrigin(storage::FileSystem& files, const std::string& folder, const Origin& origin) {
  if (LoadOrigin(files, folder) == origin) return;
  files.Put(storage::JoinPath(folder, "origin"), std::string(kOriginHeading) + origin.ToLine());
}

std::vector<Options> LoadShapingOptions(storage::FileSystem& files, const std::string& folder) {
  const std::string path = storage::JoinPath(folder, "options");
  if (!files.Stat(path)) return {};
  const std::string text = files.ReadAll(path);
  if (!text.starts_with(kOptionsHeading)) throw Unreadable(path);
  std::vector<Options> sets;
  for (const std::string& line : SplitText(text.substr(kOptionsHeading.size()), '\n')) {
    if (line.empty()) continue;
    const auto json = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!json.is_object()) throw Unreadable(path);
    Options& options = sets.emplace_back();
    for (const auto& [key, value] : json.items()) {
      if (!value.is_string()) throw Unreadable(path);
      options.Set(key, value);
    }
  }
  return sets;
}

void AddShapingOptions(storage::FileSystem& files, const std::string& folder,
                       const Options& options) {
  std::vector<Options> sets = LoadShapingOptions(files, folder);
  if (!sets.empty() && sets.back() == options) return;
  std::erase(sets, options);
  sets.push_back(options);
  std::string text(kOptionsHeading);
  for (const Options& set : sets) {
    auto json = nlohmann::json::object();
    for (const auto& [key, value] : set) json[key] = value;
    text += json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
  }
  files.Put(storage::JoinPath(folder, "options"), text);
}

std::string ChangedOptions(const Options& before, const Options& now) {
  Options both = before;
  both.SetAll(now);
  std::vector<std::string> keys;
  for (const auto& [key, value] : both) {
    if (before.Get(key) != now.Get(key)) keys.push_back(key);
  }
  return JoinText(keys, ", ");
}

bool StoreSchema(storage::FileSystem& files, const std::string& folder, const FileSchema& schema) {
  const std::string path = PathOf(folder, schema.number);
  const std::string text = fmt::format("{}\n{}\n{}\n{}\n", kHeading, schema.format,
                                       SchemaToJson(schema.data), SchemaToJson(schema.partitions));
  return files.PutIfAbsent(path, text) || files.ReadAll(path) == text;
}

}  // namespace headrace::connectors
