#pragma once

#include "features/api.h"
#include "features/fields.h"

// The calls of the REST API.
namespace headrace::features {

struct Call : Caller {
  /// What the route's `*` stands for.
  std::string name;
  Options query;
  Json body;

  warehouse::Access access() const { return {warehouse, scope.principal}; }
  /// `name`, which has three parts, as the catalog keeps it.
  std::string FullName() const { return Fields(Json(name), "name").Name().ToString(); }
};

/// One page of `all` under the key `member`, by the query's `page_size` and `page_token`.
Json Page(const Call& call, const char* member, std::vector<Json> all);
/// The start of the names in the query's `catalog_name` and `schema_name`, or in its `parent`.
std::string PrefixOf(const Call& call);
/// Now, as the API writes times; and who calls.
std::string TimeText();
std::string UserOf(const Call& call);

// stream_calls.cc
Json CreateStream(const Call& call);
Json GetStream(const Call& call);
Json ListStreams(const Call& call);
Json UpdateStream(const Call& call);
Json DeleteStream(const Call& call);
Json ReportUsage(const Call& call);

// feature_calls.cc
Json CreateFeature(const Call& call);
Json GetFeature(const Call& call);
Json ListFeatures(const Call& call);
Json DeleteFeature(const Call& call);
Json WriteTrainingSql(const Call& call);
Json Materialize(const Call& call);
Json ListMaterialized(const Call& call);
Json DeleteMaterialized(const Call& call);

// serving_calls.cc
Json CreateStore(const Call& call);
Json DeleteStore(const Call& call);
Json CreateSpec(const Call& call);
Json CreateEndpoint(const Call& call);
Json Invoke(const Call& call);

}  // namespace headrace::features
