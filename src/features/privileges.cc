#include "features/privileges.h"

#include "features/records.h"
#include "warehouse/access_checks.h"

namespace headrace::features {
namespace {

using catalog::Securable;
using warehouse::Access;

void RequireConnection(warehouse::Warehouse& warehouse, const Access& access, const Fields& name) {
  if (!name) return;
  const std::string text = name.Text();
  access.Require("USE CONNECTION", Securable::Connection(text));
  const auto connection =
      warehouse.catalog().Look([&](const auto& names) { return names.FindConnection(text); });
  if (connection && connection->options.contains("credential"))
    access.Require("ACCESS", Securable::Connection(connection->options.at("credential")));
}

void RequireSecret(const Access& access, const Fields& reference) {
  if (reference) access.Require("READ", Securable::Scope(reference["scope"].Text()));
}

}  // namespace

bool Has(const Call& call, std::string_view privilege, const Stream& stream) {
  return call.access().Has(privilege, Securable::Of(stream.table));
}

void Require(const Call& call, std::string_view privilege, const Stream& stream) {
  call.access().Require(privilege, Securable::Of(stream.table));
}

void RequireLogin(warehouse::Warehouse& warehouse, const Access& access, const Stream& stream) {
  const Fields login = stream.fields()["connection_config"];
  RequireConnection(warehouse, access, login["uc_connection_name"]);
  if (const Fields direct = login["direct_mtls_config"]) {
    access.Require("SELECT", Securable::AnyFile());
    for (const char* name :
         {"keystore_password_ref", "key_password_ref", "truststore_password_ref"})
      RequireSecret(access, direct["mtls_config"][name]);
  }
  const Fields registry = stream.fields()["schema_config"]["schema_registry_config"];
  RequireConnection(warehouse, access, registry["uc_connection"]);
  RequireSecret(access, registry["api_secret_ref"]);
}

void RequireBackfill(const Access& access, const Stream& stream) {
  if (const Fields source = stream.fields()["ingestion_config"]["backfill_source"])
    access.RequireUnfiltered("SELECT", source["delta_table_name"].Name());
}

Access OwnerOf(warehouse::Warehouse& warehouse, const Stream& stream) {
  const Securable table = Securable::Of(stream.table);
  return {warehouse,
          warehouse::AccessChecks::Look(warehouse.catalog(), "the owner of " + table.ToString(),
                                        [table](const catalog::Names& names) {
                                          return catalog::Protection::Of(names, table).owner;
                                        })};
}

void RequireUpkeep(warehouse::Warehouse& warehouse, const Access& access, const Feature& feature,
                   const Fields& materialized) {
  access.RequireUnfiltered("SELECT", feature.TableIn(warehouse));
  if (feature.stream)
    RequireLogin(warehouse, access,
                 Stream(Records::Streams(warehouse).Get(feature.stream->ToString())));
  const Fields name = materialized["online_store_config"]["online_store_name"];
  const auto store = name ? Records::Stores(warehouse).Find(name.Text()) : std::nullopt;
  if (store && store->contains("connection"))
    access.Require("USE CONNECTION", Securable::Connection(store->at("connection")));
}

bool MayRead(const Call& call, const Feature& feature) {
  const Access access = call.access();
  if (access.IsAdmin()) return true;
  if (feature.stream && !Records::Streams(call.warehouse).Find(feature.stream->ToString()))
    return false;
  return access.Has("SELECT", Securable::Of(feature.TableIn(call.warehouse)));
}

void RequireValues(const Call& call, const Feature& feature) {
  call.access().RequireUnfiltered("SELECT", feature.TableIn(call.warehouse));
}

void RequireMaker(const Call& call, const Json& definition,
                  const std::optional<catalog::SchemaName>& schema) {
  const Access access = call.access();
  if (access.Is(definition.value("created_by", definition.value("creator", "")))) return;
  schema ? access.Require("MANAGE", Securable::Of(*schema))
         : access.RequireAdmin("remove what another has made");
}

}  // namespace headrace::features
