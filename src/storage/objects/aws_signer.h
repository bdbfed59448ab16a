#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "storage/objects/store_client.h"

// What the module with AWS's SDK offers to those that send their own requests to AWS.
namespace headrace::storage {

/// Who to be. What is left empty comes from the environment, as in AWS's own tools.
struct AwsIdentity {
  struct Keys {
    std::string id;
    std::string secret;
    std::string session_token;
  };

  /// Of STS.
  std::string region;
  Keys keys;
  std::string profile;
  /// A role to assume with those credentials.
  std::string role_arn;
  std::string role_session;
  std::string role_external_id;
  std::string sts_endpoint;
};

/// The `code` of the failure of a machine that has no credentials.
inline constexpr const char* kNoCredentials = "NoCredentials";

/// Signs with Signature Version 4. It finds credentials when first asked and renews them in time,
/// or throws StoreFailure. Safe to share among threads.
class AwsSigner {
 public:
  struct Scope {
    std::string region;
    std::string service;
    int64_t time_millis = 0;
  };
  struct SignedUrl {
    std::string url;
    /// No later than its credentials.
    int64_t expires_millis = 0;
  };
  /// By their names in lower case.
  using Headers = std::map<std::string, std::string>;

  virtual ~AwsSigner() = default;

  /// `headers`, with those that authorize a POST of `body` to `url`.
  virtual Headers SignPost(const Scope& scope, const std::string& url, const Headers& headers,
                           const std::string& body) = 0;
  /// `url`, with the parameters that authorize a GET of it.
  virtual SignedUrl PresignGet(const Scope& scope, const std::string& url,
                               int64_t life_seconds) = 0;
};

/// Exported as OpenStore is.
using OpenSigner = AwsSigner*(const AwsIdentity& identity, const std::string& certificates);

}  // namespace headrace::storage
