#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "connectors/net/http.h"
#include "storage/objects/aws_signer.h"

namespace headrace::connectors::aws {

inline constexpr std::string_view kAccessDenied = "AWS_ACCESS_DENIED";

using Identity = storage::AwsIdentity;
using Scope = storage::AwsSigner::Scope;
using SignedUrl = storage::AwsSigner::SignedUrl;

/// Signs requests with AWS's SDK, which it loads when first asked. Throws AWS_ACCESS_DENIED if it
/// gets no credentials, or SERVER_UNAVAILABLE if that may pass. Safe to share among threads.
class Account {
 public:
  explicit Account(Identity identity);

  /// Adds the headers that authorize `request`, which is a POST.
  void Sign(const Scope& scope, HttpRequest& request);
  /// `url`, with the parameters that authorize a GET of it.
  SignedUrl Presign(const Scope& scope, const std::string& url, int64_t life_seconds);

 private:
  storage::AwsSigner& Signer();

  Identity identity_;
  std::mutex mutex_;
  std::unique_ptr<storage::AwsSigner> signer_;
};

/// `given`, else AWS_REGION or AWS_DEFAULT_REGION. Throws if there is none.
std::string RegionOf(const std::string& given);
/// A service's origin: `given`, else AWS_ENDPOINT_URL_<SERVICE>, AWS_ENDPOINT_URL or the region's.
std::string EndpointOf(const std::string& service, const std::string& region,
                       const std::string& given);
/// The file of certificates to trust: AWS_CA_BUNDLE, else the machine's.
std::string Certificates();

}  // namespace headrace::connectors::aws
