#include <nlohmann/json.hpp>

#include "base/text.h"
#include "connect/server/calls.h"
#include "features/api.h"
#include "warehouse/stream_listing.h"

// dbutils, the REST API and the end of a script. A call is a relation's extension: its name is in
// the type, its arguments a JSON array.
namespace headrace::connect {
namespace {

Rows Names(const std::vector<std::string>& names) {
  Rows rows{{{"name", TypeId::kString}}};
  for (const std::string& name : names) rows.rows.push_back({name});
  return rows;
}

Rows Bytes(std::string bytes) { return {{{"bytes", TypeId::kBinary}}, {{std::move(bytes)}}}; }

Rows List(storage::FileSystem& files, const std::string& path) {
  const auto entry = files.Stat(path);
  if (!entry) throw Error(storage::kPathNotFound, "there is no file or folder {}", path);
  Rows rows{{{"path", TypeId::kString},
             {"name", TypeId::kString},
             {"size", TypeId::kLong},
             {"modified", TypeId::kLong}}};
  for (const storage::FileInfo& file :
       entry->is_directory ? files.List(path) : std::vector{*entry}) {
    const std::string mark = file.is_directory ? "/" : "";
    rows.rows.push_back({file.path + mark, std::string(storage::BaseName(file.path)) + mark,
                         file.is_directory ? 0 : file.size, file.modified_micros / 1000});
  }
  return rows;
}

Rows Head(storage::FileSystem& files, const std::string& path, int64_t bytes_max) {
  const auto file = files.Open(path);
  std::string bytes(std::clamp<int64_t>(bytes_max, 0, file->Size()), '\0');
  file->ReadAt(0, bytes);
  return Bytes(std::move(bytes));
}

Rows Put(storage::FileSystem& files, const std::string& path, const std::string& text,
         bool overwrite) {
  if (overwrite) {
    files.Put(path, text);
  } else if (!files.PutIfAbsent(path, text)) {
    throw Error("PATH_ALREADY_EXISTS", "there is already a file {}", path)
        .Hint("pass overwrite=True");
  }
  return Names({});
}

Rows Remove(storage::FileSystem& files, const std::string& path, bool recurse) {
  const auto entry = files.Stat(path);
  const bool is_folder = entry && entry->is_directory;
  if (is_folder && !recurse && !files.List(path).empty()) {
    throw Error("DIRECTORY_NOT_EMPTY", "{} is not empty", path).Hint("pass recurse=True");
  }
  is_folder ? files.RemoveTree(path) : files.Remove(path);
  return {{{"removed", TypeId::kBoolean}}, {{entry.has_value()}}};
}

/// The arguments are the method, the path, the query and the body.
Rows CallApi(Request& request, const std::vector<std::string>& args) {
  features::Request call{args.at(0), args.at(1), {}, args.at(3)};
  const std::map<std::string, std::string> query = nlohmann::json::parse(args.at(2));
  for (const auto& [key, value] : query) call.query.Set(key, value);
  ClientSession& session = request.session();
  if (call.method != "GET" && !call.path.ends_with(":trainingSql"))
    request.RequireWrites(fmt::format("the call {} {}", call.method, Excerpt(call.path)));
  const warehouse::Scope scope = session.WithSql([](session::Session& sql) { return sql.scope(); });
  return Bytes(features::Answer({session.warehouse(), scope}, call));
}

}  // namespace

Rows AnswerUtilityCall(Request& request, const Message& extension) {
  const std::string type = extension.Text("type_url");
  if (type == "headrace/api")
    return CallApi(request, nlohmann::json::parse(extension.Text("value")));
  if (type == "headrace/awaitStreams") {
    request.session().streams().AwaitFinite(request.stop());
    return Names({});
  }
  if (!type.starts_with("headrace/dbutils.")) throw Unsupported("the extension " + Excerpt(type));
  const std::string name = type.substr(type.find('.') + 1);
  const std::vector<std::string> args = nlohmann::json::parse(extension.Text("value"));

  const catalog::Secrets& secrets = request.session().secrets();
  using catalog::Securable;
  const warehouse::Access access = request.session().access();
  if (name == "secrets.listScopes") {
    std::vector<std::string> scopes = secrets.Scopes();
    std::erase_if(scopes, [&](const auto& scope) { return !access.Sees(Securable::Scope(scope)); });
    return Names(scopes);
  }
  if (name.starts_with("secrets.")) access.Require("READ", Securable::Scope(args.at(0)));
  if (name == "secrets.get") return Bytes(secrets.Get(args.at(0), args.at(1)));
  if (name == "secrets.list") return Names(secrets.Keys(args.at(0)));

  const bool only_reads = name == "fs.ls" || name == "fs.head";
  if (!only_reads) request.RequireWrites("dbutils." + name);
  access.Require(only_reads ? "SELECT" : "MODIFY", Securable::AnyFile());
  storage::FileSystem& files = request.session().warehouse().files();
  if (args.at(0).empty()) throw Error(storage::kPathNotFound, "the path is empty");
  const std::string path =
      request.session().WithSql([&](session::Session& sql) { return sql.scope().Locate(args[0]); });
  if (name == "fs.ls") return List(files, path);
  if (name == "fs.head") return Head(files, path, ParseInt(args.at(1)).value_or(0));
  warehouse::RefuseUnderStream(request.session().warehouse(), path, "change the files of");
  if (name == "fs.put") return Put(files, path, args.at(1), !args.at(2).empty());
  if (name == "fs.rm") return Remove(files, path, !args.at(1).empty());
  throw Unsupported("dbutils." + name);
}

}  // namespace headrace::connect
