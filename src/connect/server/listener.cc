#include "connect/server/listener.h"

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/method_handler.h>

#include <deque>

#include "base/text.h"
#include "connect/server/status.h"

namespace headrace::connect {
namespace {

constexpr int kRequestBytesMax = 128 << 20;

/// On the wire every kind of method is a pair of streams.
using Streams = grpc::ServerReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

class GrpcResponder final : public Responder {
 public:
  GrpcResponder(grpc::ServerContext& context, Streams& streams)
      : context_(context), streams_(streams) {}

  bool Send(const std::string& response) override {
    const grpc::Slice bytes(response);
    return streams_.Write(grpc::ByteBuffer(&bytes, 1));
  }
  bool IsGone() const override { return context_.IsCancelled(); }
  std::string Authorization() const override {
    const auto& headers = context_.client_metadata();
    const auto found = headers.find("authorization");
    return found == headers.end() ? "" : std::string(found->second.begin(), found->second.end());
  }
  std::pair<std::string, int> Peer() const override {
    const std::string uri = PercentDecode(context_.peer());  // ipv4:HOST:PORT or ipv6:[HOST]:PORT
    const size_t host = uri.find(':') + 1, port = uri.rfind(':') + 1;
    std::string address = uri.substr(host, port - 1 - host);
    std::erase_if(address, [](char c) { return c == '[' || c == ']'; });
    return {address, static_cast<int>(ParseInt(uri.substr(port)).value_or(0))};
  }

 private:
  grpc::ServerContext& context_;
  Streams& streams_;
};

class ByteService final : public grpc::Service {
 public:
  ByteService(std::span<const std::string_view> methods, Listener::Handler handler)
      : handler_(std::move(handler)) {
    using grpc::ByteBuffer;
    for (const std::string_view method : methods) {
      paths_.push_back(fmt::format("/spark.connect.SparkConnectService/{}", method));
      const auto serve = [method](ByteService* self, grpc::ServerContext* context,
                                  Streams* streams) {
        return self->Serve(method, *context, *streams);
      };
      AddMethod(new grpc::internal::RpcServiceMethod(
          paths_.back().c_str(), grpc::internal::RpcMethod::BIDI_STREAMING,
          new grpc::internal::BidiStreamingHandler<ByteService, ByteBuffer, ByteBuffer>(serve,
                                                                                        this)));
    }
  }

 private:
  grpc::Status Serve(std::string_view method, grpc::ServerContext& context, Streams& streams) {
    grpc::ByteBuffer request;
    grpc::Slice bytes;
    if (!streams.Read(&request) || !request.DumpToSingleSlice(&bytes).ok()) {
      return {grpc::StatusCode::INVALID_ARGUMENT, "the call has no request"};
    }
    try {
      GrpcResponder responder(context, streams);
      handler_(method, {reinterpret_cast<const char*>(bytes.begin()), bytes.size()}, responder);
      return grpc::Status::OK;
    } catch (...) {
      const FailureStatus failure(CurrentError());
      return {static_cast<grpc::StatusCode>(FailureStatus::kCode), failure.message,
              failure.details};
    }
  }

  Listener::Handler handler_;
  std::deque<std::string> paths_;
};

}  // namespace

struct Listener::Grpc {
  Grpc(std::span<const std::string_view> methods, Handler handler)
      : service(methods, std::move(handler)) {}

  ByteService service;
  std::unique_ptr<grpc::Server> server;
};

Listener::Listener(const std::string& address, std::span<const std::string_view> methods,
                   Handler handler, const TlsIdentity& tls)
    : grpc_(std::make_unique<Grpc>(methods, std::move(handler))) {
  grpc::ServerBuilder builder;
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(kRequestBytesMax);
  grpc::SslServerCredentialsOptions identity;
  identity.pem_key_cert_pairs.push_back({tls.key, tls.certificates});
  builder.AddListeningPort(
      address, tls ? SslServerCredentials(identity) : grpc::InsecureServerCredentials(), &port_);
  builder.RegisterService(&grpc_->service);
  grpc_->server = builder.BuildAndStart();
  if (!grpc_->server) {
    throw Error("CANNOT_LISTEN", "cannot listen on {}", address).Hint("is the port in use?");
  }
}

Listener::~Listener() { grpc_->server->Shutdown(std::chrono::system_clock::now()); }

}  // namespace headrace::connect
