#include "connectors/aws/account.h"

#include <algorithm>

#include "base/error.h"
#include "base/library.h"
#include "base/text.h"
#include "connectors/net/machine.h"
#include "storage/objects/requests.h"

namespace headrace::connectors::aws {
namespace {

Error ErrorOf(const storage::StoreFailure& failure) {
  return Error(IsTransient(failure) ? kServerUnavailable : kAccessDenied, "{}", failure.message)
      .Hint(failure.code == storage::kNoCredentials
                ? "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a profile that has keys"
                : "");
}

bool IsHostText(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char c) {
    return std::isalnum(c) || punctuation.find(c) != std::string_view::npos;
  });
}

}  // namespace

Account::Account(Identity identity) : identity_(std::move(identity)) {
  std::string& sts = identity_.sts_endpoint;
  if (!sts.empty()) sts = EndpointOf("sts", identity_.region, sts);
}

void Account::Sign(const Scope& scope, HttpRequest& request) {
  try {
    request.headers = Signer().SignPost(scope, request.url, request.headers, request.body);
  } catch (const storage::StoreFailure& failure) {
    throw ErrorOf(failure);
  }
}

SignedUrl Account::Presign(const Scope& scope, const std::string& url, int64_t life_seconds) {
  try {
    return Signer().PresignGet(scope, url, life_seconds);
  } catch (const storage::StoreFailure& failure) {
    throw ErrorOf(failure);
  }
}

storage::AwsSigner& Account::Signer() {
  const std::scoped_lock lock(mutex_);
  if (!signer_) {
    auto* open = Library(storage::kAwsModule).Find<storage::OpenSigner>("HeadraceOpenSigner");
    signer_.reset(open(identity_, TrustedCertificates()));
  }
  return *signer_;
}

std::string RegionOf(const std::string& given) {
  const std::string region =
      given.empty() ? Variable("AWS_REGION").value_or(Variable("AWS_DEFAULT_REGION").value_or(""))
                    : given;
  if (IsHostText(region, "-")) return region;
  if (!region.empty()) throw Error("INVALID_OPTION_VALUE", "'{}' is no AWS region", region);
  throw Error("INVALID_OPTION_VALUE", "the AWS region is not known").Hint("set AWS_REGION");
}

std::string EndpointOf(const std::string& service, const std::string& region,
                       const std::string& given) {
  const std::string usual =
      fmt::format("{}.{}.amazonaws.com{}", service, region, region.starts_with("cn-") ? ".cn" : "");
  std::string url = !given.empty() ? given
                                   : Variable(("AWS_ENDPOINT_URL_" + Upper(service)).c_str())
                                         .value_or(Variable("AWS_ENDPOINT_URL").value_or(usual));
  if (url.ends_with('/')) url.pop_back();
  if (!url.starts_with("http://") && !url.starts_with("https://")) url = "https://" + url;
  if (IsHostText(url.substr(url.find("://") + 3), "-._:[]")) return url;
  throw Error("INVALID_OPTION_VALUE", "the endpoint for {} should be like https://{}", service,
              usual);
}

std::string Certificates() { return Variable("AWS_CA_BUNDLE").value_or(TrustedCertificates()); }

}  // namespace headrace::connectors::aws
