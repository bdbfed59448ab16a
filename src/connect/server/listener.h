#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/tls.h"

namespace headrace::connect {

/// The way back to the client, during one call.
class Responder {
 public:
  virtual ~Responder() = default;
  /// False if the client is gone.
  virtual bool Send(const std::string& response) = 0;
  virtual bool IsGone() const = 0;
  /// The header of that name, or nothing.
  virtual std::string Authorization() const = 0;
  /// The client's IP address and port.
  virtual std::pair<std::string, int> Peer() const = 0;
};

/// Serves the methods of Spark Connect's service over gRPC, while it lives.
class Listener {
 public:
  /// Called on a thread for each call. What it throws goes to the client.
  using Handler =
      std::function<void(std::string_view method, std::string_view request, Responder& responder)>;

  /// `address` is HOST:PORT, or unix:PATH. Throws if it is taken.
  Listener(const std::string& address, std::span<const std::string_view> methods, Handler handler,
           const TlsIdentity& tls);
  /// Cuts off the calls in progress, and waits for their handlers.
  ~Listener();

  /// The port that was chosen, if `address` had 0.
  int port() const { return port_; }

 private:
  struct Grpc;
  std::unique_ptr<Grpc> grpc_;
  int port_ = 0;
};

}  // namespace headrace::connect
