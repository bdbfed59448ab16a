#pragma once

#include "dataflow/stream_source.h"
#include "features/fields.h"
#include "pipeline/definition.h"

namespace headrace::features {

/// A managed Stream, as the catalog has it. The JSON is that of the REST API, and under `headrace`
/// what only Headrace needs.
class Stream {
 public:
  /// Throws for a definition of the wrong shape. Nothing is looked up.
  explicit Stream(Json definition);

  const Json& json() const { return json_; }
  Fields fields() const { return Fields(json_); }
  /// Of its ingestion.
  std::string PipelineName() const;
  /// Where its topics ended when it was made.
  dataflow::Position Start() const;
  bool AwaitsBackfill() const;

  /// The columns of its records, as its schemas have them now, with the excluded ones.
  Schema DecodedColumns(warehouse::Warehouse& warehouse) const;

  /// A condition for the records that its filter keeps, in a scope that has been through
  /// WithFunctions. A record on which the filter fails is not kept.
  std::string FilterSql() const;
  warehouse::Scope WithFunctions(warehouse::Scope scope) const;

  /// A query of the rows that its table is to get, and a scope in which that reads `source`.
  std::string RowsSql() const;
  warehouse::Scope RowsScope(warehouse::Warehouse& warehouse, kernel::SourcePtr source) const;

  /// The pipeline that fills its table, without end; or unless `reads`, that only sets it up.
  pipeline::Definition Ingestion(warehouse::Warehouse& warehouse, bool reads) const;

  catalog::TableName name;
  catalog::TableName table;
  std::vector<sql::Name> excluded;
  /// What makes a row of the backfill the same as a live one.
  std::vector<sql::Name> identity;

 private:
  Json json_;
};

/// `text`, which must be one expression, as a part of a query.
std::string ExpressionSql(const Fields& text);
/// "a.`b c`" as its parts.
sql::Name PathOf(const Fields& text);

}  // namespace headrace::features
