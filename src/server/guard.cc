#include "server/guard.h"

#include "base/error.h"
#include "catalog/principals.h"
#include "connectors/net/peer.h"

namespace headrace::server {

bool IsLoopback(std::string_view host) {
  return host == "127.0.0.1" || host == "localhost" || host == "[::1]";
}

void CheckSite(warehouse::Warehouse& warehouse, const Credentials& credentials) {
  const std::string &host = credentials.host, &origin = credentials.origin;
  const std::string name =
      host.substr(0, host.starts_with('[') ? host.find(']') + 1 : host.find(':'));
  const bool is_own = origin.empty() || origin == "http://" + host || origin == "https://" + host;
  // Another site can point a name of its own at loopback, but has no token to send there.
  if (is_own && (IsLoopback(name) || warehouse.catalog().Look(catalog::NeedsTokens))) return;
  throw Error("PERMISSION_DENIED", "the server takes no calls from other sites");
}

std::string Admit(warehouse::Warehouse& warehouse, const Credentials& credentials) {
  CheckSite(warehouse, credentials);
  std::string principal = catalog::Authenticate(warehouse.catalog(), credentials.authorization);
  if (principal.empty()) {
    connectors::RequireOwnAccount(credentials.peer_address, credentials.peer_port,
                                  credentials.own_port);
  }
  return principal;
}

}  // namespace headrace::server
