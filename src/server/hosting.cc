#include "server/hosting.h"

#include "base/error.h"
#include "pipeline/project/identity.h"
#include "server/http_server.h"
#include "server/pipelines/supervisor.h"

namespace headrace::server {

void Host(pipeline::Warehouse& warehouse, const Hosting& hosting,
          const std::function<void(int port)>& wait) {
  constexpr int kUsualPort = 4040;
  std::vector<PipelineSpec> given;
  for (const pipeline::ProjectRequest& project : hosting.projects) {
    for (PipelineSpec& spec : ReadSpecs(project, warehouse)) {
      // The next project may lie in a folder of the same name.
      warehouse.catalog().Update(
          [&](auto& names) { RecordProject(spec.project, warehouse, names); });
      given.push_back(std::move(spec));
    }
  }
  for (PipelineSpec& spec : given) spec.project.continuous |= hosting.continuous;
  const streams::Host host(warehouse, hosting.clock_shift);
  Supervisor pipelines(warehouse, given, hosting.clock_shift);
  const streams::Caller anyone{warehouse, {}, &host};
  std::optional<HttpServer> http;
  try {
    http.emplace(anyone, pipelines, hosting.address, hosting.port.value_or(kUsualPort),
                 hosting.tls);
  } catch (const Error&) {
    if (hosting.port) throw;
    http.emplace(anyone, pipelines, hosting.address, 0, hosting.tls);
  }
  wait(http->port());
}

}  // namespace headrace::server
