#include <set>

#include "base/json_text.h"
#include "base/text.h"
#include "connect/protocol/types.h"
#include "connect/server/calls.h"
#include "kernel/fingerprint.h"
#include "sql/parser.h"
#include "types/schema_json.h"

namespace headrace::connect {
namespace {

/// As printSchema shows them, `levels` deep.
void AppendTree(const DataType& type, const std::string& indent, int64_t levels, std::string& out) {
  if (levels == 0) return;
  for (const Field& field : type.fields()) {
    std::string name = field.type.ToString();
    if (field.type.IsNested()) name.erase(name.find('<'));
    if (field.type.IsIntegral()) name = ParseJsonString(TypeToJson(field.type));
    const std::string_view label = type.Is(TypeId::kStruct)  ? "nullable"
                                   : type.Is(TypeId::kArray) ? "containsNull"
                                                             : "valueContainsNull";
    const bool is_key = type.Is(TypeId::kMap) && &field == type.fields().data();
    out += fmt::format("{}-- {}: {}{}\n", indent, field.name, name,
                       is_key ? "" : fmt::format(" ({} = {})", label, field.nullable));
    AppendTree(field.type, indent + "    |", levels - 1, out);
  }
}

std::string ToDdl(const Schema& schema) {
  std::vector<std::string> columns;
  for (const Field& field : schema) {
    columns.push_back(fmt::format("{} {}{}", QuoteName(field.name), field.type.ToSql(),
                                  field.nullable ? "" : " NOT NULL"));
  }
  return JoinText(columns, ",");
}

/// Text that two plans share only if they give the same rows; empty if none can promise that.
std::string Meaning(const kernel::Rel& plan) {
  if (plan.is_stream || !IsRepeatable(plan)) return "";
  std::string text = Fingerprint(plan);
  bool known = true;
  ForEachRel(plan, [&](const kernel::Rel& rel) {
    const auto* scan = rel.As<kernel::Scan>();
    const std::string version = scan ? scan->source->Snapshot()->Version() : "-";
    known &= !version.empty();
    text += version + "\n";
  });
  return known ? text : "";
}

bool IsSame(Request& request, const Message& first, const Message& second) {
  const std::string meaning = Meaning(*request.Resolve(first).rel);
  const auto id = first["common"].IntIfAny("plan_id");
  return (id && id == second["common"].IntIfAny("plan_id")) ||
         (!meaning.empty() && meaning == Meaning(*request.Resolve(second).rel));
}

/// The files that hold rows of the plan's sources.
std::set<std::string> InputFiles(Request& request, const kernel::Rel& plan) {
  std::set<std::string> paths;
  ForEachRel(plan, [&](const kernel::Rel& rel) {
    const auto* scan = rel.As<kernel::Scan>();
    if (!scan || scan->source->hidden_columns() == 0) return;
    const Schema& schema = scan->source->schema();
    const size_t metadata = FindField(schema, "_metadata").value();
    const size_t path = FindField(schema[metadata].type.fields(), "file_path").value();
    const kernel::RelPtr all = kernel::MakeScan(scan->source);
    request.Run({kernel::MakeProject(all, {all->output[metadata].Ref()})},
                [&](kernel::Batch& batch) {
                  const kernel::ColumnView files = batch.View(0);
                  for (size_t row = 0; row < batch.rows(); ++row)
                    paths.emplace(files.child(path).Get<std::string_view>(row));
                });
  });
  return paths;
}

void AnswerStorageLevel(Kept& kept, std::string_view kind, const Message& m, const Draft& out) {
  const int64_t id = m["relation"]["common"].Int("plan_id");
  if (kind == "persist") {
    kept.storage_levels.emplace(id, m["storage_level"]);
  } else if (kind == "unpersist") {
    kept.storage_levels.erase(id);
  } else if (const auto found = kept.storage_levels.find(id); found != kept.storage_levels.end()) {
    out["storage_level"].CopyFrom(found->second);
  } else {
    out["storage_level"].Set("replication", 1);
  }
}

}  // namespace

void AnswerAnalysis(Request& request, const Message& question, const Draft& response) {
  const std::string_view kind = question.Which("analyze");
  if (kind.empty()) throw question.Refusal("analyze", "analysis");
  const Message m = question[kind];
  const Draft out = response[kind];
  const auto resolve = [&](std::string_view field = "plan") {
    return request.Resolve(m[field]["root"]);
  };

  if (kind == "schema") {
    WriteType(DataType::Struct(resolve().schema), out["schema"]);
  } else if (kind == "tree_string") {
    std::string tree = "root\n";
    AppendTree(DataType::Struct(resolve().schema), " |", m.Int("level") > 0 ? m.Int("level") : -1,
               tree);
    out.Set("tree_string", tree);
  } else if (kind == "explain") {
    out.Set("explain_string", Explain(*resolve().rel));
  } else if (kind == "is_streaming") {
    out.Set("is_streaming", resolve().rel->is_stream);
  } else if (kind == "is_local") {
    resolve();
    out.Set("is_local", m["plan"]["root"].Has("local_relation"));
  } else if (kind == "spark_version") {
    out.Set("version", kSparkVersion);
  } else if (kind == "ddl_parse") {
    WriteType(sql::ParseTypeOrSchema(m.Text("ddl_string"), request.dialect()), out["parsed"]);
  } else if (kind == "json_to_ddl") {
    out.Set("ddl_string", ToDdl(SchemaFromJson(m.Text("json_string"))));
  } else if (kind == "same_semantics") {
    out.Set("result", IsSame(request, m["target_plan"]["root"], m["other_plan"]["root"]));
  } else if (kind == "semantic_hash") {
    out.Set("result", static_cast<int32_t>(std::hash<std::string>()(Fingerprint(*resolve().rel))));
  } else if (kind == "input_files") {
    for (const std::string& path : InputFiles(request, *resolve().rel)) out.AddText("files", path);
  } else if (kind == "get_storage_level" || kind.ends_with("persist")) {
    request.session().WithKept([&](Kept& kept) { AnswerStorageLevel(kept, kind, m, out); });
    request.session().DropUnusedCaches();
  } else {
    throw question.Refusal("analyze", "analysis");
  }
}

}  // namespace headrace::connect
