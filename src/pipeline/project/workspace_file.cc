#include "pipeline/project/workspace_file.h"

#include "pipeline/project/location.h"
#include "pipeline/project/setting.h"
#include "types/setting_table.h"

namespace headrace::pipeline {

namespace fs = std::filesystem;

std::string WorkspaceFile::Find(const fs::path& start) {
  for (fs::path folder = fs::absolute(start).lexically_normal();; folder = folder.parent_path()) {
    if (const auto file = YamlFileIn(folder, "headrace")) return *file;
    if (folder == folder.root_path()) return "";
  }
}

WorkspaceFile WorkspaceFile::Load(const std::string& path) {
  const Setting settings = Setting::Load(path);
  settings.AllowOnly({"brokers", "conf", "mounts", "warehouse"});
  const auto required = [](const Setting& value) {
    if (value.Text().empty()) throw value.Invalid("a value is missing");
    return value.text;
  };
  const auto place_of = [&](const Setting& value) -> std::string {
    if (required(value).starts_with('~')) throw value.Invalid("write the folder without `~`");
    if (storage::IsAbsolute(value.text)) return value.text;
    const fs::path place = (fs::absolute(path).parent_path() / value.text).lexically_normal();
    return place.has_filename() ? place : place.parent_path();
  };
  WorkspaceFile file{settings["warehouse"] ? place_of(settings["warehouse"]) : ""};
  for (const auto& [key, value] : settings["conf"].Entries()) {
    try {
      CheckSetting(key, value.Text());
    } catch (Error& error) {
      throw error.At(value.place);
    }
    file.configuration.Set(key, value.text);
  }
  for (const auto& [from, to] : settings["mounts"].Entries())
    file.mounts.push_back({from, place_of(to)});
  for (const auto& [from, to] : settings["brokers"].Entries())
    file.brokers[Lower(from)] = required(to);
  return file;
}

}  // namespace headrace::pipeline
