#include "sql/grammar.h"

// The statements with which set-up code prepares a workspace.
namespace headrace::sql {
namespace {

/// From after CREATE VOLUME.
CreateVolume ReadCreateVolume(Cursor& in) {
  const bool if_not_exists = AcceptIfNotExists(in);
  return {ReadObjectName(in), if_not_exists, in.Accept("COMMENT") ? ReadString(in) : ""};
}

/// From after COMMENT ON.
AlterTable ReadComment(Cursor& in) {
  const bool of_column = in.Accept("COLUMN");
  if (!of_column && !in.Accept("TABLE")) throw UnsupportedStatement(in, "COMMENT ON");
  Name name = ReadObjectName(in);
  if (of_column && name.size() == 1) throw in.Unexpected("a table and its column");
  in.Expect("IS");
  std::string text = in.Accept("NULL") ? "" : ReadString(in);
  if (!of_column) return {std::move(name), {AlterTable::SetComment{std::move(text)}}};
  const AlterTable::AlterColumn column{.path = {name.back()}, .comment = std::move(text)};
  name.pop_back();
  return {std::move(name), {column}};
}

/// From after ANALYZE TABLE.
TouchTable ReadAnalyze(Cursor& in) {
  TouchTable touch{ReadObjectName(in)};
  if (in.At("PARTITION")) throw UnsupportedStatement(in, "ANALYZE TABLE ...");
  in.Expect("COMPUTE");
  in.Accept("DELTA");
  in.Expect("STATISTICS");
  if (in.Accept("FOR COLUMNS")) {
    touch.columns = ReadList(in, ReadName);
  } else if (!in.Accept("FOR ALL COLUMNS")) {
    in.Accept("NOSCAN");
  }
  return touch;
}

}  // namespace

std::optional<Statement::Node> AcceptWorkspaceStatement(Cursor& in) {
  if (in.Accept("CREATE VOLUME")) return ReadCreateVolume(in);
  if (in.At("CREATE EXTERNAL VOLUME")) {
    throw Unsupported("an external volume")
        .At(in.place())
        .Hint("map its path to the location under `mounts` in headrace.yml");
  }
  if (in.Accept("DROP VOLUME")) {
    const bool if_exists = in.Accept("IF EXISTS");
    return DropVolume{ReadObjectName(in), if_exists};
  }
  if (in.Peek(2).IsName() && (in.Accept("DESCRIBE VOLUME") || in.Accept("DESC VOLUME")))
    return DescribeVolume{ReadObjectName(in)};
  if (in.Accept("LIST")) return ListFiles{ReadString(in)};
  if (in.Accept("COMMENT ON")) return ReadComment(in);
  if (in.Accept("ANALYZE TABLE")) return ReadAnalyze(in);
  if (in.Accept("REFRESH TABLE")) return TouchTable{ReadObjectName(in)};
  return std::nullopt;
}

}  // namespace headrace::sql
