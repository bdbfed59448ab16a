#include "connectors/kafka/msk_iam.h"

#include <algorithm>
#include <memory>

#include "base/clock.h"
#include "connectors/aws/account.h"
#include "types/base64.h"

namespace headrace::connectors::kafka {
namespace {

constexpr int64_t kLifeSeconds = 900;

/// Brokers are named like b-1.cluster.abc.c2.kafka.eu-west-1.amazonaws.com.
std::string RegionIn(const std::string& servers) {
  const size_t end = servers.find(".amazonaws.com");
  if (end == std::string::npos) return "";
  const std::string host = servers.substr(0, end);
  return host.substr(host.rfind('.') + 1);
}

std::string EncodeForUrl(std::string_view bytes) {
  std::string text = EncodeBase64(bytes);
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  std::erase(text, '=');
  return text;
}

}  // namespace

std::function<BearerToken()> MskTokens(const LoginModule& login, const std::string& servers) {
  const std::string region = aws::RegionOf(RegionIn(servers));
  const std::string sts_region = login.Option("awsStsRegion");
  const auto account = std::make_shared<aws::Account>(aws::Identity{
      .region = sts_region.empty() ? region : aws::RegionOf(sts_region),
      .keys = {login.Option("awsRoleAccessKeyId"), login.Option("awsRoleSecretAccessKey"),
               login.Option("awsRoleSessionToken")},
      .profile = login.Option("awsProfileName"),
      .role_arn = login.Option("awsRoleArn"),
      .role_session = login.Option("awsRoleSessionName"),
      .role_external_id = login.Option("awsRoleExternalId")});
  return [account, region] {
    const auto [url, expires_millis] = account->Presign(
        {region, "kafka-cluster", NowMillis()},
        "https://kafka." + region + ".amazonaws.com/?Action=kafka-cluster%3AConnect", kLifeSeconds);
    return BearerToken{EncodeForUrl(url + "&User-Agent=headrace"), expires_millis};
  };
}

}  // namespace headrace::connectors::kafka
