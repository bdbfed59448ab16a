#pragma once

#include "features/calls.h"
#include "features/feature.h"
#include "features/stream.h"

// What the calls on Streams and features take. Each Require throws PERMISSION_DENIED.
namespace headrace::features {

/// On the Stream's table.
bool Has(const Call& call, std::string_view privilege, const Stream& stream);
void Require(const Call& call, std::string_view privilege, const Stream& stream);

/// The use of the connections, credentials, secrets and files through which it reads.
void RequireLogin(warehouse::Warehouse& warehouse, const warehouse::Access& access,
                  const Stream& stream);
/// The reading of its backfill's source, if it has one.
void RequireBackfill(const warehouse::Access& access, const Stream& stream);
/// A Stream acts for whoever owns its table now.
warehouse::Access OwnerOf(warehouse::Warehouse& warehouse, const Stream& stream);

/// All that it takes to keep `materialized`, which is of `feature`, up to date.
void RequireUpkeep(warehouse::Warehouse& warehouse, const warehouse::Access& access,
                   const Feature& feature, const Fields& materialized);

/// Whether the caller may read the feature's source.
bool MayRead(const Call& call, const Feature& feature);
/// The same, for values that no row filter or mask has been applied to.
void RequireValues(const Call& call, const Feature& feature);

/// That the caller made `definition`, or else manages `schema` or, with none, is an admin.
void RequireMaker(const Call& call, const Json& definition,
                  const std::optional<catalog::SchemaName>& schema = std::nullopt);

}  // namespace headrace::features
