#include "plan/relation.h"

#include <algorithm>

namespace headrace::plan {

bool Attribute::HasQualifier(std::span<const std::string> ending) const {
  if (ending.empty()) return !needs_qualifier;
  return qualifier && qualifier->size() >= ending.size() &&
         std::ranges::equal(std::span(*qualifier).last(ending.size()), ending, EqualsIgnoreCase);
}

const Attribute* Relation::Find(kernel::ColumnId id) const {
  for (const auto* attributes : {&columns, &hidden}) {
    for (const Attribute& attribute : *attributes) {
      if (attribute.column.id == id) return &attribute;
    }
  }
  return nullptr;
}

Relation Above(const RelationPtr& input, DraftPtr draft) {
  return {std::move(draft), input->columns, input->hidden, {input}, true, input->grouping};
}

Relation RelationOf(const ResolvedQuery& query) {
  Relation relation{DraftOf(query.rel)};
  for (size_t i = 0; i < query.schema.size(); ++i) {
    const Field& field = query.schema[i];
    const kernel::Column column{query.rel->output[i].id, field.type, field.nullable};
    relation.columns.push_back({field.name, column, nullptr, MetadataOf(field.metadata)});
  }
  return relation;
}

Relation RelationOf(kernel::SourcePtr source) {
  Relation relation = RelationOf({kernel::MakeScan(source), source->schema()});
  const size_t shown = relation.columns.size() - source->hidden_columns();
  relation.hidden.assign(relation.columns.begin() + static_cast<ptrdiff_t>(shown),
                         relation.columns.end());
  relation.columns.resize(shown);
  return relation;
}

RelationPtr OneRow() {
  return std::make_shared<Relation>(DraftOf(kernel::MakeRel(kernel::Values{{{}}}, {}, {})));
}

ResolvedQuery Finish(const Relation& relation) {
  std::vector<kernel::Column> columns;
  std::vector<std::shared_ptr<const sql::Name>> qualifiers;
  for (const Attribute& attribute : relation.columns) {
    columns.push_back(attribute.column);
    qualifiers.push_back(attribute.qualifier);
  }
  return {Finish(*relation.draft, columns), SchemaOf(relation.columns), std::move(qualifiers)};
}

Schema SchemaOf(std::span<const Attribute> attributes) {
  Schema schema;
  for (const Attribute& attribute : attributes) {
    schema.push_back({attribute.name, attribute.column.type, attribute.column.nullable});
    if (attribute.metadata) schema.back().metadata = *attribute.metadata;
  }
  return schema;
}

std::vector<std::string> NamesOf(std::span<const Attribute> attributes) {
  std::vector<std::string> names;
  for (const Attribute& attribute : attributes) names.push_back(attribute.name);
  return names;
}

std::vector<kernel::ExprPtr> ReferencesTo(std::span<const Attribute> attributes) {
  std::vector<kernel::ExprPtr> references;
  for (const Attribute& attribute : attributes) references.push_back(attribute.column.Ref());
  return references;
}

Metadata MetadataOf(const std::map<std::string, std::string>& entries) {
  return entries.empty() ? nullptr : std::make_shared<Metadata::element_type>(entries);
}

void Qualify(Relation& relation, const sql::Name& qualifier) {
  const auto shared = qualifier.empty() ? nullptr : std::make_shared<const sql::Name>(qualifier);
  for (Attribute& attribute : relation.columns) attribute.qualifier = shared;
  for (Attribute& attribute : relation.hidden) attribute.qualifier = shared;
}

void Rename(Relation& relation, std::span<const std::string> names, const char* error_class) {
  if (names.size() != relation.columns.size()) {
    throw Error(error_class, "{} names are given for {} columns", names.size(),
                relation.columns.size());
  }
  relation.draft = Extend(relation.draft, ReferencesTo(relation.columns));
  for (size_t i = 0; i < names.size(); ++i) {
    relation.columns[i] = {names[i], relation.draft->added[i], nullptr,
                           relation.columns[i].metadata};
  }
}

void MakeNullable(Relation& relation) {
  for (Attribute& attribute : relation.columns) attribute.column.nullable = true;
  for (Attribute& attribute : relation.hidden) attribute.column.nullable = true;
}

}  // namespace headrace::plan
