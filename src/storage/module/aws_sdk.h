#pragma once

#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/client/DefaultRetryStrategy.h>

#include <cstdlib>
#include <mutex>

#include "storage/objects/aws_signer.h"

// How every client of AWS's SDK is set up, and how its failures are thrown.
namespace headrace::storage {

inline constexpr const char* kFoundNoCredentials = "found no AWS credentials";

inline std::string Variable(const char* name, const std::string& otherwise = "") {
  const char* value = std::getenv(name);
  return value && *value ? value : otherwise;
}

inline void StartSdk() {
  static std::once_flag started;
  std::call_once(started, [] { Aws::InitAPI({}); });
}

template <class Settings>
Settings SettingsFor(const char* endpoint_variable, const std::string& certificates,
                     const Aws::Client::ClientConfigurationInitValues& first = {}) {
  StartSdk();
  Settings settings(first);
  settings.endpointOverride = Variable(endpoint_variable, Variable("AWS_ENDPOINT_URL"));
  settings.caFile = Variable("AWS_CA_BUNDLE", certificates);
  settings.retryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(0);
  settings.connectTimeoutMs = 10'000;
  settings.requestTimeoutMs = 30'000;
  settings.maxConnections = 128;
  settings.disableExpectHeader = true;
  settings.allowSystemProxy = true;
  // Many compatible stores lack the SDK's newer checksums.
  settings.checksumConfig = {Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED,
                             Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED};
  return settings;
}

inline std::shared_ptr<Aws::Auth::AWSCredentialsProvider> DefaultCredentials() {
  auto chain = std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>();
  if (!chain->GetAWSCredentials().IsEmpty()) return chain;
  throw StoreFailure{StoreFailure::kDenied, kNoCredentials, kFoundNoCredentials};
}

template <class Outcome>
auto ResultOf(Outcome outcome) {
  if (outcome.IsSuccess()) return outcome.GetResultWithOwnership();
  const auto& error = outcome.GetError();
  const std::string& code = error.GetExceptionName();
  int status = static_cast<int>(error.GetResponseCode());
  // A reply may begin well and then break off, or hold an error.
  if (status < 300) status = StoreFailure::kNoAnswer;
  if (code == "ConditionalRequestConflict" || code == "RequestTimeout" ||
      code.find("Throttl") != std::string::npos) {
    status = StoreFailure::kBusy;
  }
  throw StoreFailure{status, code, error.GetMessage(), code == "NoSuchBucket"};
}

}  // namespace headrace::storage
