#include "warehouse/alterations.h"

#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/log.h"
#include "warehouse/generation.h"
#include "warehouse/table_definition.h"

namespace headrace::warehouse {
namespace {

using Json = nlohmann::json;

constexpr const char* kAltered = "pipelines.altered";
constexpr const char* kComment = "comment";

/// Names of properties and of columns are in lower case.
struct Alterations {
  static Alterations Of(const Options& table);
  void WriteTo(Options& table) const;
  bool operator==(const Alterations&) const = default;

  std::set<std::string> properties;
  std::set<std::string> not_null;
  std::set<std::string> comments;
  bool clustering = false;
  std::set<std::string> defaults;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Alterations, properties, not_null, comments,
                                                clustering, defaults)

Alterations Alterations::Of(const Options& table) {
  const auto text = table.Get(kAltered);
  try {
    return text ? Json::parse(*text).get<Alterations>() : Alterations();
  } catch (const Json::exception&) {
    throw Error("INVALID_PROPERTY_VALUE", "the property {} is Headrace's own, and is damaged",
                kAltered)
        .Hint("remove it with ALTER TABLE ... UNSET TBLPROPERTIES");
  }
}

void Alterations::WriteTo(Options& table) const {
  table.Erase(kAltered);
  if (*this != Alterations()) table.Set(kAltered, Json(*this).dump());
}

std::string CommentOf(const Field& field) {
  const auto found = field.metadata.find(kComment);
  return found == field.metadata.end() ? "" : found->second;
}

/// A column by its name, or by its place if it is being renamed.
const Field* Before(const Schema& stored, const Schema& altered, size_t at) {
  if (const auto named = FindField(stored, altered[at].name)) return &stored[*named];
  return stored.size() == altered.size() ? &stored[at] : nullptr;
}

}  // namespace

void RecordAlterations(const delta::Snapshot& table, delta::Definition& altered) {
  if (!table.VersionOf(kGenerationApp)) return;
  const delta::Definition stored = delta::DefinitionOf(table);
  Alterations list = Alterations::Of(altered.properties);
  for (const Options* side :
       std::array<const Options*, 2>{&stored.properties, &altered.properties}) {
    for (const auto& [key, value] : *side) {
      if (key != kAltered && stored.properties.Get(key) != altered.properties.Get(key))
        list.properties.insert(Lower(key));
    }
  }
  for (size_t i = 0; i < altered.schema.size(); ++i) {
    const Field& field = altered.schema[i];
    const Field* before = Before(stored.schema, altered.schema, i);
    if (before && before->nullable != field.nullable) list.not_null.insert(Lower(field.name));
    if (CommentOf(field) != (before ? CommentOf(*before) : ""))
      list.comments.insert(Lower(field.name));
  }
  list.clustering |= stored.cluster_columns != altered.cluster_columns;
  list.WriteTo(altered.properties);
}

void KeepDefaults(const delta::Snapshot* table, Options& wanted, const Options& configuration,
                  bool is_new) {
  const Options stored = table ? table->metadata.properties : Options();
  const Alterations listed = Alterations::Of(stored);
  Options offered;
  AddDefaultProperties(offered, configuration);
  Options defaults = is_new ? offered : Options();
  for (const auto& [key, value] : stored) {
    if (!defaults.Has(key) && (listed.defaults.contains(Lower(key)) || offered.Has(key)))
      defaults.Set(key, value);
  }
  Alterations kept;
  for (const auto& [key, value] : defaults) {
    if (wanted.Has(key) || listed.properties.contains(Lower(key))) continue;
    wanted.Set(key, value);
    kept.defaults.insert(Lower(key));
  }
  kept.WriteTo(wanted);
}

void KeepAlterations(const delta::Snapshot& table, delta::Definition& wanted,
                     const std::string& label) {
  const Alterations listed = Alterations::Of(table.metadata.properties);
  if (listed == Alterations()) return;
  const delta::Definition stored = delta::DefinitionOf(table);
  const auto overrule = [&](const std::string& what) {
    Warn(fmt::format("the definition of {} sets {} again, which ALTER TABLE had changed", label,
                     what));
  };
  Alterations kept{.defaults = Alterations::Of(wanted.properties).defaults};
  for (const auto& [key, value] : AlteredProperties(table)) {
    if (wanted.properties.Has(key)) continue;
    wanted.properties.Set(key, value);
    kept.properties.insert(Lower(key));
  }
  for (const std::string& key : listed.properties) {
    if (wanted.properties.Get(key) != stored.properties.Get(key)) overrule(key);
  }
  for (Field& field : wanted.schema) {
    const auto at = FindField(stored.schema, field.name);
    if (!at) continue;
    const Field& altered = stored.schema[*at];
    const std::string name = Lower(field.name);
    if (listed.not_null.contains(name) && !altered.nullable) {
      field.nullable = false;
      kept.not_null.insert(name);
    }
    if (!listed.comments.contains(name) || CommentOf(field) == CommentOf(altered)) continue;
    if (!CommentOf(field).empty()) {
      overrule(fmt::format("the comment of `{}`", field.name));
    } else {
      field.metadata[kComment] = CommentOf(altered);
      kept.comments.insert(name);
    }
  }
  kept.clustering =
      listed.clustering && wanted.cluster_columns.empty() && wanted.partition_columns.empty();
  if (kept.clustering) wanted.cluster_columns = stored.cluster_columns;
  if (listed.clustering && wanted.cluster_columns != stored.cluster_columns)
    overrule("the clustering");
  kept.WriteTo(wanted.properties);
}

Options AlteredProperties(const delta::Snapshot& table) {
  const Options& all = table.metadata.properties;
  const std::set<std::string> listed = Alterations::Of(all).properties;
  Options altered;
  for (const auto& [key, value] : all) {
    if (listed.contains(Lower(key))) altered.Set(key, value);
  }
  return altered;
}

}  // namespace headrace::warehouse
