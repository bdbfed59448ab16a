#include "connectors/kafka/stand_ins.h"

#include <algorithm>

namespace headrace::connectors::kafka {
namespace {

std::map<std::string, std::string>& StandIns() {
  static std::map<std::string, std::string> brokers;
  return brokers;
}

bool IsLoopback(std::string_view address) {
  const std::string_view host = Trim(address.substr(0, address.rfind(':')));
  return host == "127.0.0.1" || host == "localhost" || host == "[::1]";
}

}  // namespace

void SetStandIns(std::map<std::string, std::string> brokers) { StandIns() = std::move(brokers); }

void UseStandIn(Options& client) {
  for (const std::string& address : SplitText(client.Text("bootstrap.servers", ""), ',')) {
    const auto found = StandIns().find(Lower(Trim(address)));
    if (found == StandIns().end()) continue;
    client.Set("bootstrap.servers", found->second);
    if (std::ranges::all_of(SplitText(found->second, ','), IsLoopback))
      client.Set("security.protocol", "PLAINTEXT");
    return;
  }
}

}  // namespace headrace::connectors::kafka
