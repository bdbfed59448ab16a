#include "catalog/volume.h"
#include "session/command.h"
#include "storage/folders.h"
#include "warehouse/stream_listing.h"

namespace headrace::session {
namespace {

using catalog::Securable;
using catalog::Volume;

/// The folder in the warehouse. A mount may hide it, and what the mount leads to is never removed.
std::string FolderOf(const Command& command, const catalog::TableName& name) {
  std::string folder = storage::JoinPath(command.warehouse().root(), "volumes");
  for (const std::string& part : name.Parts()) {
    if (part.empty() || part.find_first_of(std::string_view("./\0", 3)) != std::string::npos)
      throw Error("INVALID_NAME", "the name of a volume has no dot or slash: {}", name.ToString());
    folder = storage::JoinPath(folder, part);
  }
  return folder;
}

std::optional<Volume> Find(const Command& command, const catalog::TableName& name) {
  return command.warehouse().catalog().Look(
      [&](const auto& names) { return Volume::Find(names, name); });
}

Error NotFound(const catalog::TableName& name) {
  return Error("VOLUME_NOT_FOUND", "there is no volume {}", name.ToString());
}

}  // namespace

Result Run(const Command& command, const sql::CreateVolume& create) {
  const Volume volume{command.NameOf(create.name), create.comment};
  command.CheckSchemaExists(volume.name.parent);
  command.access().Require("USE SCHEMA", Securable::Of(volume.name.parent));
  command.access().Require("MODIFY", Securable::AnyFile());
  MakeFolder(command.warehouse().files(), FolderOf(command, volume.name));
  command.warehouse().catalog().Update([&](catalog::NamesEditor& names) {
    if (!Volume::Find(names, volume.name)) return volume.Store(names);
    if (!create.if_not_exists)
      throw Error("VOLUME_ALREADY_EXISTS", "there is already a volume {}", volume.name.ToString());
  });
  return std::nullopt;
}

Result Run(const Command& command, const sql::DropVolume& drop) {
  const catalog::TableName name = command.NameOf(drop.name);
  command.access().Require("USE SCHEMA", Securable::Of(name.parent));
  command.access().Require("MODIFY", Securable::AnyFile());
  const std::string folder = FolderOf(command, name);
  if (!drop.if_exists && !Find(command, name) && !command.warehouse().files().Stat(folder))
    throw NotFound(name);
  warehouse::RefuseUnderStream(command.warehouse(), folder, "drop the volume of");
  command.warehouse().files().RemoveTree(folder);
  command.warehouse().catalog().Update(
      [&](catalog::NamesEditor& names) { Volume::Remove(names, name); });
  return std::nullopt;
}

Result Run(const Command& command, const sql::DescribeVolume& describe) {
  const catalog::TableName name = command.NameOf(describe.name);
  command.access().Require("USE SCHEMA", Securable::Of(name.parent));
  command.access().Require("SELECT", Securable::AnyFile());
  const std::optional<Volume> volume = Find(command, name);
  if (!volume) throw NotFound(name);
  return RowsResult(
      TextColumns({"name", "catalog", "database", "storage_location", "volume_type", "comment"}),
      {{name.name, name.parent.catalog, name.parent.schema, FolderOf(command, name), "MANAGED",
        volume->comment.empty() ? Value() : volume->comment}});
}

Result Run(const Command& command, const sql::ListFiles& list) {
  command.access().Require("SELECT", Securable::AnyFile());
  storage::FileSystem& files = command.warehouse().files();
  const std::string path = command.session.scope().Locate(list.path);
  const auto entry = files.Stat(path);
  if (!entry) throw Error(storage::kPathNotFound, "there is no file or folder {}", list.path);
  std::vector<Value::Items> rows;
  for (const storage::FileInfo& file :
       entry->is_directory ? files.List(path) : std::vector{*entry}) {
    const std::string mark = file.is_directory ? "/" : "";
    rows.push_back({file.path + mark, std::string(storage::BaseName(file.path)) + mark,
                    file.is_directory ? 0 : file.size, file.modified_micros / 1000});
  }
  return RowsResult({{"path", TypeId::kString},
                     {"name", TypeId::kString},
                     {"size", TypeId::kLong},
                     {"modification_time", TypeId::kLong}},
                    rows);
}

}  // namespace headrace::session
