#include "server/http_server.h"

#include <httplib.h>
#include <sys/resource.h>

#include <atomic>
#include <list>
#include <thread>

#include "base/json_text.h"
#include "base/scheduler.h"
#include "server/calls/call.h"
#include "server/guard.h"
#include "server/sql_sessions.h"

namespace headrace::server {
namespace {

constexpr size_t kBodyBytesMax = 8 << 20;
constexpr size_t kConnectionsMax = 4096;

/// A thread for each open connection, also while that is idle. The library's own pool lets a new
/// connection wait for an idle one to close. One past the limit is closed at once.
class ConnectionThreads final : public httplib::TaskQueue {
 public:
  bool enqueue(std::function<void()> serve) override {
    open_.remove_if(std::mem_fn(&BackgroundTask::IsDone));
    if (open_.size() >= kConnectionsMax) return false;
    open_.emplace_back(std::move(serve), BackgroundTask::Kind::kWaits);
    return true;
  }
  void shutdown() override { open_.clear(); }

 private:
  std::list<BackgroundTask> open_;
};

int StatusOf(const Error& error, std::string_view path) {
  const std::string& name = error.error_class();
  if (name.ends_with("NOT_FOUND") && path.starts_with("/api/2.1/unity-catalog/")) return 404;
  if (error.Is("RESOURCE_DOES_NOT_EXIST") || error.Is("ENDPOINT_NOT_FOUND")) return 404;
  if (error.Is("RESOURCE_ALREADY_EXISTS") || error.Is("RESOURCE_CONFLICT")) return 409;
  if (error.Is("UNAUTHENTICATED")) return 401;
  if (error.Is("PERMISSION_DENIED")) return 403;
  if (name.ends_with("_UNAVAILABLE")) return 503;
  return error.Is("INTERNAL_ERROR") || error.Is(storage::kStorageError) ? 500 : 400;
}

Credentials CredentialsOf(const httplib::Request& request) {
  return {request.get_header_value("Host"),
          request.get_header_value("Origin"),
          request.get_header_value("Authorization"),
          request.remote_addr,
          request.remote_port,
          request.local_port};
}

std::unique_ptr<httplib::Server> NewServer(const TlsIdentity& tls) {
  if (!tls) return std::make_unique<httplib::Server>();
  httplib::SSLServer::PemMemory pem{};
  pem.cert_pem = tls.certificates.c_str();
  pem.cert_pem_len = tls.certificates.size();
  pem.key_pem = tls.key.c_str();
  pem.key_pem_len = tls.key.size();
  auto server = std::make_unique<httplib::SSLServer>(pem);
  if (server->is_valid()) return server;
  throw Error("INVALID_CERTIFICATE",
              "--tls-cert and --tls-key are no certificate and its key, in PEM");
}

/// The usual soft limit of 1,024 is there for `select`, which nothing here uses.
void AllowManyConnections() {
  rlimit files{};
  if (::getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 2 * kConnectionsMax));
  ::setrlimit(RLIMIT_NOFILE, &files);
}

Options QueryOf(const httplib::Request& request) {
  Options query;
  for (const auto& [key, value] : request.params) query.Set(key, value);
  return query;
}

std::string ErrorBody(const Error& error) {
  const Place& place = error.place();
  return fmt::format(
      R"({{"error_code":{},"message":{}{}}})", JsonString(error.error_class()),
      JsonString(error.message() + (error.hint().empty() ? "" : "; " + error.hint())),
      place.known() && !place.file
          ? fmt::format(R"(,"line":{},"column":{})", place.line, place.column)
          : "");
}

/// Admits the caller as the call's route asks, and sends what that answers or throws.
void Respond(Call call, const httplib::Request& request, httplib::Response& response) {
  try {
    auto [endpoint, parts] = Routes().Find(call.method == "HEAD" ? "GET" : call.method, call.path);
    call.parts = std::move(parts);
    if (endpoint.is_public) {
      CheckSite(call.warehouse, CredentialsOf(request));
    } else {
      call.scope.principal = Admit(call.warehouse, CredentialsOf(request));
    }
    response.set_content(endpoint.answer(call), endpoint.content_type);
  } catch (...) {
    const Error error = CurrentError();
    response.status = StatusOf(error, request.path);
    if (response.status == 401) response.set_header("WWW-Authenticate", "Bearer");
    response.set_content(ErrorBody(error), "application/json");
  }
}

}  // namespace

struct HttpServer::Listener {
  std::unique_ptr<httplib::Server> server;
  int port = 0;
  std::thread thread;
  std::atomic<bool> is_stopping = false;
  SqlSessions sql_sessions;
};

HttpServer::HttpServer(const features::Caller& anyone, PipelineHost& pipelines,
                       const std::string& address, int port, const TlsIdentity& tls)
    : listener_(std::make_unique<Listener>(NewServer(tls))) {
  AllowManyConnections();
  httplib::Server& server = *listener_->server;
  const auto handler = [this, anyone, &pipelines](const httplib::Request& request,
                                                  httplib::Response& response) {
    const auto is_abandoned = [&] {
      return listener_->is_stopping || request.is_connection_closed();
    };
    Respond({anyone,
             {request.method, request.path, QueryOf(request), request.body},
             pipelines,
             listener_->sql_sessions,
             {},
             is_abandoned},
            request, response);
  };
  const std::string any_path = R"(/[\s\S]*)";
  server.Get(any_path, handler)
      .Post(any_path, handler)
      .Patch(any_path, handler)
      .Delete(any_path, handler);
  server.set_default_headers(
      {{"Content-Security-Policy",
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Cache-Control", "no-store"}});
  server.set_payload_max_length(kBodyBytesMax)
      .set_tcp_nodelay(true)
      .set_keep_alive_max_count(SIZE_MAX);
  // The library's own choice would let two servers share a port.
  server.set_socket_options([](socket_t socket) {
    const int yes = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server.new_task_queue = [] { return new ConnectionThreads; };
  listener_->port = port == 0                            ? server.bind_to_any_port(address)
                    : server.bind_to_port(address, port) ? port
                                                         : -1;
  if (listener_->port < 0) {
    throw Error("PORT_UNAVAILABLE", "cannot listen at {}:{}", address, port)
        .Hint("choose another with --http-port");
  }
  listener_->thread = std::thread([&server] { server.listen_after_bind(); });
  server.wait_until_ready();
}

HttpServer::~HttpServer() {
  listener_->is_stopping = true;
  listener_->server->stop();
  listener_->thread.join();
}

int HttpServer::port() const { return listener_->port; }

}  // namespace headrace::server
