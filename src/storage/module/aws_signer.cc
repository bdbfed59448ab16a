// Credentials and signatures from AWS's SDK, for requests that others send.

#include "storage/objects/aws_signer.h"

#include <aws/core/auth/ProfileCredentialsProvider.h>
#include <aws/core/auth/signer/AWSAuthV4Signer.h>
#include <aws/core/http/standard/StandardHttpRequest.h>
#include <aws/sts/STSClient.h>
#include <aws/sts/model/AssumeRoleRequest.h>
#include <aws/sts/model/AssumeRoleWithWebIdentityRequest.h>

#include <fstream>
#include <functional>
#include <sstream>

#include "storage/module/aws_sdk.h"

namespace headrace::storage {
namespace {

namespace sts = Aws::STS::Model;
using Aws::Auth::AWSCredentials;
using Aws::Auth::SimpleAWSCredentialsProvider;

/// Gives credentials that hold now, or throws.
using CredentialSource = std::function<AWSCredentials()>;

/// Calls `fetch` only when its last credentials are about to expire.
CredentialSource Cached(CredentialSource fetch) {
  return [fetch = std::move(fetch), held = AWSCredentials()]() mutable {
    const auto soon = Aws::Utils::DateTime::Now() + std::chrono::minutes(5);
    if (held.IsEmpty() || held.GetExpiration() <= soon) held = fetch();
    return held;
  };
}

/// The SDK's providers renew their credentials themselves, and give empty ones for any failure.
CredentialSource From(std::shared_ptr<Aws::Auth::AWSCredentialsProvider> provider,
                      std::string complaint) {
  return [provider = std::move(provider), complaint = std::move(complaint)] {
    AWSCredentials found = provider->GetAWSCredentials();
    if (found.IsEmpty()) throw StoreFailure{StoreFailure::kDenied, kNoCredentials, complaint};
    return found;
  };
}

/// Asks STS for roles. The SDK's own providers for them do not tell why a role was refused, and
/// the one for web identities takes no endpoint or certificates from its caller.
class Roles {
 public:
  Roles(const AwsIdentity& identity, const std::string& certificates)
      : settings_(SettingsFor<Aws::STS::STSClientConfiguration>(
            "AWS_ENDPOINT_URL_STS", certificates, {.shouldDisableIMDS = true})),
        session_(identity.role_session.empty() ? Variable("AWS_ROLE_SESSION_NAME", "headrace")
                                               : identity.role_session) {
    settings_.region = identity.region;
    if (!identity.sts_endpoint.empty()) settings_.endpointOverride = identity.sts_endpoint;
  }

  AWSCredentials Assume(const AWSCredentials& caller, const std::string& arn,
                        const std::string& external_id) const {
    sts::AssumeRoleRequest request;
    request.WithRoleArn(arn).WithRoleSessionName(session_);
    if (!external_id.empty()) request.SetExternalId(external_id);
    return Granted(arn, Aws::STS::STSClient(caller, nullptr, settings_).AssumeRole(request));
  }

  AWSCredentials AssumeWithWebIdentity(const std::string& token_file,
                                       const std::string& arn) const {
    std::string token;
    if (!(std::ifstream(token_file) >> token))
      throw StoreFailure{StoreFailure::kDenied, "",
                         "there is no web identity token in " + token_file};
    sts::AssumeRoleWithWebIdentityRequest request;
    request.WithRoleArn(arn).WithRoleSessionName(session_).WithWebIdentityToken(token);
    const Aws::STS::STSClient anonymous(AWSCredentials(), nullptr, settings_);
    return Granted(arn, anonymous.AssumeRoleWithWebIdentity(request));
  }

 private:
  template <class Outcome>
  static AWSCredentials Granted(const std::string& arn, Outcome outcome) {
    const std::string refusal = "STS did not grant the role " + arn + ": ";
    sts::Credentials granted;
    try {
      granted = ResultOf(std::move(outcome)).GetCredentials();
    } catch (StoreFailure& failure) {
      // The service's message may quote the request, with its tokens.
      failure.message =
          refusal + (failure.status == StoreFailure::kNoAnswer
                         ? failure.message
                         : failure.code + " (HTTP " + std::to_string(failure.status) + ")");
      throw;
    }
    if (granted.GetAccessKeyId().empty())
      throw StoreFailure{StoreFailure::kDenied, "", refusal + "it sent no credentials"};
    return {granted.GetAccessKeyId(), granted.GetSecretAccessKey(), granted.GetSessionToken(),
            granted.GetExpiration()};
  }

  Aws::STS::STSClientConfiguration settings_;
  std::string session_;
};

CredentialSource OwnCredentials(const AwsIdentity& identity, const std::string& certificates) {
  if (const auto& [id, secret, session_token] = identity.keys; !id.empty())
    return [keys = AWSCredentials(id, secret, session_token)] { return keys; };
  if (!identity.profile.empty()) {
    return From(std::make_shared<Aws::Auth::ProfileCredentialsProvider>(identity.profile.c_str()),
                "the AWS profile `" + identity.profile + "` has no keys");
  }
  const std::string token_file = Variable("AWS_WEB_IDENTITY_TOKEN_FILE");
  if (!token_file.empty() && Variable("AWS_ACCESS_KEY_ID").empty()) {
    return Cached([token_file, roles = Roles(identity, certificates)] {
      return roles.AssumeWithWebIdentity(token_file, Variable("AWS_ROLE_ARN"));
    });
  }
  return From(std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>(),
              kFoundNoCredentials);
}

CredentialSource CredentialsOf(const AwsIdentity& identity, const std::string& certificates) {
  CredentialSource own = OwnCredentials(identity, certificates);
  if (identity.role_arn.empty()) return own;
  return Cached([own = std::move(own), identity, roles = Roles(identity, certificates)] {
    return roles.Assume(own(), identity.role_arn, identity.role_external_id);
  });
}

/// The SDK's signer, by the caller's clock.
class SignerAt final : public Aws::Client::AWSAuthV4Signer {
 public:
  SignerAt(const AWSCredentials& credentials, const AwsSigner::Scope& scope)
      : AWSAuthV4Signer(std::make_shared<SimpleAWSCredentialsProvider>(credentials),
                        scope.service.c_str(), scope.region, PayloadSigningPolicy::Always),
        time_(scope.time_millis) {}

  Aws::Utils::DateTime GetSigningTimestamp() const override { return time_; }

 private:
  Aws::Utils::DateTime time_;
};

void CheckSigned(bool is_signed) {
  if (!is_signed)
    throw StoreFailure{StoreFailure::kDenied, "", "AWS's SDK cannot sign the request"};
}

class SdkSigner final : public AwsSigner {
 public:
  explicit SdkSigner(CredentialSource credentials) : credentials_(std::move(credentials)) {}

  Headers SignPost(const Scope& scope, const std::string& url, const Headers& headers,
                   const std::string& body) override {
    Aws::Http::Standard::StandardHttpRequest request(url, Aws::Http::HttpMethod::HTTP_POST);
    for (const auto& [name, value] : headers) request.SetHeaderValue(name, value);
    request.AddContentBody(std::make_shared<std::stringstream>(body));
    CheckSigned(SignerAt(Current(), scope).SignRequest(request));
    return request.GetHeaders();
  }

  SignedUrl PresignGet(const Scope& scope, const std::string& url, int64_t life_seconds) override {
    Aws::Http::Standard::StandardHttpRequest request(url, Aws::Http::HttpMethod::HTTP_GET);
    const AWSCredentials credentials = Current();
    CheckSigned(SignerAt(credentials, scope).PresignRequest(request, life_seconds));
    // The SDK would leave out a path that is only a slash.
    SignedUrl result{url.substr(0, url.find('?')) + request.GetQueryString(),
                     scope.time_millis + life_seconds * 1000};
    // A profile's keys never expire, and the SDK gives them a time in the past.
    if (const int64_t end = credentials.GetExpiration().Millis(); end > scope.time_millis)
      result.expires_millis = std::min(result.expires_millis, end);
    return result;
  }

 private:
  AWSCredentials Current() {
    const std::lock_guard lock(mutex_);
    return credentials_();
  }

  std::mutex mutex_;
  CredentialSource credentials_;
};

}  // namespace

extern "C" AwsSigner* HeadraceOpenSigner(const AwsIdentity& identity,
                                         const std::string& certificates) {
  StartSdk();
  return new SdkSigner(CredentialsOf(identity, certificates));
}

}  // namespace headrace::storage
