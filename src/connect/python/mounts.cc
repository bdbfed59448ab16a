#include "connect/python/mounts.h"

#include <filesystem>
#include <nlohmann/json.hpp>

namespace headrace::connect {

std::string MountsForPython(const warehouse::Warehouse& warehouse, bool is_read_only) {
  constexpr std::string_view kDbfs = "dbfs:";
  std::map<std::string, std::string> folders;
  for (const auto& [from, to] : warehouse.mounts()) {
    std::string point = from.starts_with(kDbfs) ? "/dbfs" + from.substr(kDbfs.size()) : from;
    point.erase(point.find_last_not_of('/') + 1);
    if (!point.starts_with('/')) continue;
    const bool is_url = storage::IsAbsolute(to) && !to.starts_with('/');
    folders.emplace(point, is_url ? "" : std::filesystem::absolute(to).string());
  }
  return nlohmann::json{{"folders", folders},
                        {"is_read_only", is_read_only},
                        {"writable_folder", warehouse.writable_folder}}
      .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace headrace::connect
