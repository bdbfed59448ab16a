#pragma once

#include <memory>
#include <string>

#include "base/tls.h"
#include "features/api.h"

namespace headrace::server {

class PipelineHost;

/// Answers the REST API, and serves the web page, while it lives.
class HttpServer {
 public:
  /// Port 0 is any that is free. Throws PORT_UNAVAILABLE.
  HttpServer(const features::Caller& anyone, PipelineHost& pipelines, const std::string& address,
             int port, const TlsIdentity& tls);
  ~HttpServer();

  int port() const;

 private:
  struct Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace headrace::server
