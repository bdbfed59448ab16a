#pragma once

#include <string>

namespace headrace::connectors {

/// Throws PERMISSION_DENIED unless the client at `peer_address` and `peer_port`, which is connected
/// to this process at loopback's `own_port`, belongs to the account that runs this process.
void RequireOwnAccount(const std::string& peer_address, int peer_port, int own_port);

}  // namespace headrace::connectors
