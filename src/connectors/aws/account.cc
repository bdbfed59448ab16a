#include "connectors/aws/account.h"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/clock.h"
#include "base/error.h"
#include "base/options.h"
#include "connectors/net/machine.h"
#include "types/datetime_text.h"

namespace headrace::connectors::aws {
namespace {

int64_t ExpiryOf(const std::string& text) { return ParseTimestamp(text, {}).value_or(0) / 1000; }

/// The text of the first element of that name. STS sends none that needs unescaping.
std::string Element(std::string_view xml, std::string_view name) {
  const size_t tag = xml.find(fmt::format("<{}>", name));
  if (tag == std::string_view::npos) return "";
  xml.remove_prefix(tag + name.size() + 2);
  return std::string(Trim(xml.substr(0, xml.find('<'))));
}

Credentials AskSts(const Identity& identity, std::map<std::string, std::string> form,
                   const std::optional<Credentials>& caller) {
  form["Version"] = "2011-06-15";
  form["RoleSessionName"] = identity.role_session.empty() ? "headrace" : identity.role_session;
  HttpRequest request{"POST",
                      EndpointOf("sts", identity.region, identity.sts_endpoint),
                      {{"content-type", "application/x-www-form-urlencoded"}},
                      QueryString(form)};
  if (caller) Signer{*caller, identity.region, "sts", NowMillis()}.Sign(request);
  const auto [status, body, date] = HttpClient(Certificates()).Send(request);
  if (status != 200) {
    // The message may quote the request, with its tokens.
    throw Error(status >= 500 ? kServerUnavailable : kAccessDenied,
                "STS did not grant the role {}: {} (HTTP {})", form["RoleArn"],
                Excerpt(Element(body, "Code")), status);
  }
  return {Element(body, "AccessKeyId"), Element(body, "SecretAccessKey"),
          Element(body, "SessionToken"), ExpiryOf(Element(body, "Expiration"))};
}

std::optional<Credentials> FromProfile(const std::string& profile) {
  const std::string path = Variable("AWS_SHARED_CREDENTIALS_FILE")
                               .value_or(Variable("HOME").value_or("") + "/.aws/credentials");
  if (!std::filesystem::exists(path)) return std::nullopt;
  Options entries;
  bool inside = false;
  for (const std::string& whole : SplitText(ReadLocalFile(path), '\n')) {
    const std::string_view line = Trim(whole);
    if (line.starts_with('[')) inside = line == "[" + profile + "]";
    if (const size_t equals = line.find('='); inside && equals != std::string_view::npos) {
      entries.Set(std::string(Trim(line.substr(0, equals))),
                  std::string(Trim(line.substr(equals + 1))));
    }
  }
  if (!entries.Has("aws_access_key_id")) return std::nullopt;
  return Credentials{entries.Text("aws_access_key_id", ""),
                     entries.Text("aws_secret_access_key", ""),
                     entries.Text("aws_session_token", "")};
}

std::string Fetch(const HttpRequest& request) {
  HttpResponse response = HttpClient(Certificates()).Send(request);
  if (response.status == 200) return std::move(response.body);
  throw Error(kAccessDenied, "the credential service answered with HTTP {}", response.status);
}

Credentials FromJson(const std::string& text) {
  const auto json = nlohmann::json::parse(text, nullptr, false);
  if (!json.contains("AccessKeyId"))
    throw Error(kAccessDenied, "the credential service sent no credentials");
  return {json.value("AccessKeyId", ""), json.value("SecretAccessKey", ""), json.value("Token", ""),
          ExpiryOf(json.value("Expiration", ""))};
}

Credentials FromContainer(const std::string& url) {
  HttpRequest request{"GET", url};
  if (const auto file = Variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE")) {
    request.headers["authorization"] = Trim(ReadLocalFile(*file));
  } else if (const auto token = Variable("AWS_CONTAINER_AUTHORIZATION_TOKEN")) {
    request.headers["authorization"] = *token;
  }
  return FromJson(Fetch(request));
}

Credentials FromInstance(std::string origin) {
  if (origin.ends_with('/')) origin.pop_back();
  const std::string token = Fetch(
      {"PUT", origin + "/latest/api/token", {{"x-aws-ec2-metadata-token-ttl-seconds", "60"}}});
  HttpRequest request{"GET",
                      origin + "/latest/meta-data/iam/security-credentials/",
                      {{"x-aws-ec2-metadata-token", token}}};
  request.url += Trim(Fetch(request));
  return FromJson(Fetch(request));
}

Credentials OwnCredentials(const Identity& identity) {
  if (!identity.keys.key_id.empty()) return identity.keys;
  if (!identity.profile.empty()) {
    if (const auto found = FromProfile(identity.profile)) return *found;
    throw Error(kAccessDenied, "the AWS profile `{}` has no keys", identity.profile);
  }
  if (const auto key = Variable("AWS_ACCESS_KEY_ID")) {
    return {*key, Variable("AWS_SECRET_ACCESS_KEY").value_or(""),
            Variable("AWS_SESSION_TOKEN").value_or("")};
  }
  if (const auto file = Variable("AWS_WEB_IDENTITY_TOKEN_FILE")) {
    return AskSts(identity,
                  {{"Action", "AssumeRoleWithWebIdentity"},
                   {"RoleArn", Variable("AWS_ROLE_ARN").value_or("")},
                   {"WebIdentityToken", std::string(Trim(ReadLocalFile(*file)))}},
                  std::nullopt);
  }
  if (const auto found = FromProfile(Variable("AWS_PROFILE").value_or("default"))) return *found;
  if (const auto url = Variable("AWS_CONTAINER_CREDENTIALS_FULL_URI")) return FromContainer(*url);
  const auto instance = Variable("AWS_EC2_METADATA_SERVICE_ENDPOINT");
  if (instance && Lower(Variable("AWS_EC2_METADATA_DISABLED").value_or("")) != "true")
    return FromInstance(*instance);
  throw Error(kAccessDenied, "found no AWS credentials")
      .Hint(
          "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or for an instance's role "
          "AWS_EC2_METADATA_SERVICE_ENDPOINT");
}

bool IsHostText(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char c) {
    return std::isalnum(c) || punctuation.find(c) != std::string_view::npos;
  });
}

}  // namespace

Credentials Account::Current() {
  constexpr int64_t kMarginMillis = 5 * 60'000;
  const std::scoped_lock lock(mutex_);
  if (current_ && current_->expires_millis - kMarginMillis > NowMillis()) return *current_;
  Credentials found = OwnCredentials(identity_);
  if (!identity_.role_arn.empty()) {
    std::map<std::string, std::string> form{{"Action", "AssumeRole"},
                                            {"RoleArn", identity_.role_arn}};
    if (!identity_.role_external_id.empty()) form["ExternalId"] = identity_.role_external_id;
    found = AskSts(identity_, std::move(form), found);
  }
  return current_.emplace(std::move(found));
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
