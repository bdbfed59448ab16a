#pragma once

#include <map>
#include <string>

#include "base/options.h"

// Brokers that take the place of those which a project's code names.
namespace headrace::connectors::kafka {

/// By the address in the code, in lower case. It holds for the whole process; call it before any
/// client is made.
void SetStandIns(std::map<std::string, std::string> brokers);

/// Replaces the `bootstrap.servers` of a client's options if one of them has a stand-in. One on
/// this machine is reached in plain text, and gets none of the real broker's credentials.
void UseStandIn(Options& client);

}  // namespace headrace::connectors::kafka
