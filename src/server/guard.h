#pragma once

#include <string>

#include "warehouse/warehouse.h"

namespace headrace::server {

/// What a request tells of its sender.
struct Credentials {
  /// The headers of these names; each is empty if it is missing.
  std::string host;
  std::string origin;
  std::string authorization;
  /// The two ends of its connection.
  std::string peer_address;
  int peer_port = 0;
  int own_port = 0;
};

bool IsLoopback(std::string_view host);

/// Throws PERMISSION_DENIED for a request that another site has made a browser send.
void CheckSite(warehouse::Warehouse& warehouse, const Credentials& credentials);

/// CheckSite, and then the caller's principal. Throws UNAUTHENTICATED, or, in a warehouse
/// with no users, PERMISSION_DENIED for another account than the server's.
std::string Admit(warehouse::Warehouse& warehouse, const Credentials& credentials);

}  // namespace headrace::server
