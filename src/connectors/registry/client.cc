#include "connectors/registry/client.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/backoff.h"
#include "base/error.h"
#include "base/key_table.h"
#include "base/log.h"
#include "connectors/kafka/key_store.h"
#include "connectors/net/machine.h"
#include "types/base64.h"

namespace headrace::connectors {
namespace {

using Json = nlohmann::json;

constexpr const char* kMediaType = "application/vnd.schemaregistry.v1+json";
constexpr int64_t kWaitMillisMax = 20'000;
constexpr size_t kDependenciesMax = 1000;

/// After the prefix that Key adds.
constexpr KeyRule kOptions[] = {
    Honoured("basic.auth.credentials.source"),
    Honoured("basic.auth.user.info"),
    Honoured("bearer.auth.credentials.source"),
    Honoured("bearer.auth.token"),
    Honoured("bearer.auth.logical.cluster"),
    Honoured("bearer.auth.identity.pool.id"),
    Honoured("max.retries"),
    Honoured("retries.wait.ms"),
    Honoured("ssl.key.password"),
    Honoured("ssl.keystore.location"),
    Honoured("ssl.keystore.password"),
    Honoured("ssl.truststore.location"),
    Honoured("ssl.truststore.password"),
    Harmless("http.connect.timeout.ms"),
    Harmless("http.read.timeout.ms"),
    Harmless("latest.cache.*"),
    Harmless("max.schemas.per.subject"),
    Harmless("retries.max.wait.ms"),
    Harmless("ssl.keystore.type"),
    Harmless("ssl.protocol"),
    Harmless("ssl.truststore.type"),
    Refused("auto.register.schemas", "false").Note("register the schema first"),
    Refused("context.name.strategy").Note("start the subject with its context, as in :.prod:"),
    Refused("proxy.*").Note("set the variable https_proxy"),
    Refused("rule.*"),
    Refused("ssl.endpoint.identification.algorithm", "https"),
    Refused("ssl.keystore.key"),
    Refused("ssl.keystore.certificate.chain"),
    Refused("ssl.truststore.certificates")};

std::string Key(std::string_view name) { return fmt::format("confluent.schema.registry.{}", name); }

/// Dots are escaped too, so that a subject called `..` stays a subject.
std::string Escaped(const std::string& subject) {
  return PercentEncode(
      subject, [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; });
}

std::string SubjectPath(const std::string& subject) { return "/subjects/" + Escaped(subject); }

HttpClient::Identity TlsOf(const Options& options, const SchemaRegistry::ReadFile& read) {
  const auto store = [&](const std::string& name, const std::optional<std::string>& key_password) {
    const auto path = options.Get(Key("ssl." + name + ".location"));
    try {
      return path ? kafka::KeyStore::Read(
                        read(*path), options.Get(Key("ssl." + name + ".password")), key_password)
                  : kafka::KeyStore();
    } catch (Error& error) {
      throw error.Within(fmt::format("the schema registry's {} {}", name, *path));
    }
  };
  const kafka::KeyStore own =
      store("keystore",
            options.Text(Key("ssl.key.password"), options.Text(Key("ssl.keystore.password"), "")));
  return {store("truststore", std::nullopt).certificates, own.certificates, own.key};
}

RegisteredSchema SchemaOf(const Json& json, const std::string& subject) {
  RegisteredSchema schema{json.value("id", int64_t{0}), json.value("schemaType", "AVRO"),
                          json.at("schema")};
  schema.version = json.value("version", int64_t{0});
  schema.context = ContextOf(subject);
  for (const Json& reference : json.value("references", Json::array())) {
    schema.references.push_back(
        {reference.at("name"), reference.at("subject"), reference.at("version")});
  }
  return schema;
}

}  // namespace

std::string ContextOf(const std::string& subject) {
  return subject.starts_with(":.") ? subject.substr(0, subject.find(':', 1) + 1) : "";
}

SchemaRegistry::SchemaRegistry(const std::string& addresses, const Options& options,
                               const ReadFile& read)
    : headers_{{"accept", kMediaType}, {"content-type", kMediaType}},
      retries_max_(options.Int(Key("max.retries"), 5)),
      first_wait_millis_(
          std::clamp<int64_t>(options.Int(Key("retries.wait.ms"), 250), 0, kWaitMillisMax)),
      http_(TrustedCertificates(), TlsOf(options, read)) {
  const KeyTable known("schema registry option", {kOptions}, UnknownKey::kWarn);
  for (const std::string prefix = Key(""); const auto& [key, value] : options) {
    if (Lower(key).starts_with(prefix)) known.Check(key.substr(prefix.size()), value);
  }
  std::string user_info;
  for (const std::string& given : SplitText(addresses, ',')) {
    std::string address(Trim(given));
    if (!address.starts_with("http://") && !address.starts_with("https://")) {
      throw Error("INVALID_OPTION_VALUE",
                  "a schema registry's address starts with http:// or https://");
    }
    const size_t host = address.find("//") + 2;
    if (const size_t at = address.rfind('@'); at != address.npos) {
      user_info = PercentDecode(address.substr(host, at - host));
      address.erase(host, at + 1 - host);
    }
    addresses_.push_back(address.erase(address.find_last_not_of('/') + 1));
  }
  if (addresses_.empty()) throw Error("INVALID_OPTION_VALUE", "the schema registry has no address");
  Authorize(options, user_info);
}

void SchemaRegistry::Authorize(const Options& options, const std::string& from_address) {
  const std::string basic = options.Text(Key("basic.auth.credentials.source"), "URL");
  const std::string bearer = options.Text(Key("bearer.auth.credentials.source"), "STATIC_TOKEN");
  if ((basic != "URL" && basic != "USER_INFO") || bearer != "STATIC_TOKEN") {
    throw Unsupported(fmt::format("the schema registry's credentials source {}",
                                  bearer == "STATIC_TOKEN" ? basic : bearer))
        .Hint("use USER_INFO, URL or STATIC_TOKEN");
  }
  const std::string user_info = options.Text(Key("basic.auth.user.info"), from_address);
  if (basic == "USER_INFO" && user_info.empty()) {
    throw Error("INVALID_OPTION_VALUE", "USER_INFO needs the option `{}`",
                Key("basic.auth.user.info"));
  }
  if (!user_info.empty()) headers_["authorization"] = "Basic " + EncodeBase64(user_info);
  if (const auto token = options.Get(Key("bearer.auth.token")))
    headers_["authorization"] = "Bearer " + *token;
  if (const auto cluster = options.Get(Key("bearer.auth.logical.cluster")))
    headers_["target-sr-cluster"] = *cluster;
  if (const auto pool = options.Get(Key("bearer.auth.identity.pool.id")))
    headers_["confluent-identity-pool-id"] = *pool;
}

HttpResponse SchemaRegistry::Send(HttpRequest request, const std::string& path) {
  const std::lock_guard lock(mutex_);
  const Backoff backoff{std::chrono::milliseconds(first_wait_millis_),
                        std::chrono::milliseconds(std::max(first_wait_millis_, kWaitMillisMax))};
  for (int64_t retries = 0;; ++retries) {
    std::string reason;
    for (size_t i = 0; i < addresses_.size();
         ++i, preferred_ = (preferred_ + 1) % addresses_.size()) {
      request.url = addresses_[preferred_] + path;
      try {
        HttpResponse response = http_.Send(request);
        if (response.status < 500 && response.status != 408 && response.status != 429)
          return response;
        reason = fmt::format("status {}", response.status);
      } catch (const Error& error) {
        if (!error.Is(kServerUnavailable)) throw;
        reason = error.message();
      }
    }
    const Error error(kRegistryUnavailable, "the schema registry {} does not answer: {}", name(),
                      reason);
    if (retries >= retries_max_) throw error;
    if (retries == 0) Warn(error.message() + "; trying again");
    SleepFor(backoff.After(retries + 1));
  }
}

std::optional<RegisteredSchema> SchemaRegistry::Ask(const std::string& subject,
                                                    const std::string& path,
                                                    const std::string& body) {
  const HttpResponse response =
      Send({.method = body.empty() ? "GET" : "POST", .headers = headers_, .body = body}, path);
  if (response.status == 401 || response.status == 403) {
    throw Error("SCHEMA_REGISTRY_ACCESS_DENIED", "the schema registry {} refuses {} (status {})",
                name(), path, response.status)
        .Hint(fmt::format("check the option `{}`", Key("basic.auth.user.info")));
  }
  try {
    const Json json = Json::parse(response.body);
    if (response.status == 200) return SchemaOf(json, subject);
    // A proxy's 404 says nothing of the schema.
    if (response.status == 404 && json.value("error_code", 0) / 100 == 404) return std::nullopt;
  } catch (const Json::exception&) {
    // Told below.
  }
  throw Error("SCHEMA_REGISTRY_BAD_ANSWER", "{}{} gives status {} and no schema: {:?}", name(),
              path, response.status, Excerpt(response.body))
      .Hint("check the registry's address");
}

RegisteredSchema SchemaRegistry::Latest(const std::string& subject) {
  if (auto schema = Ask(subject, SubjectPath(subject) + "/versions/latest"))
    return *std::move(schema);
  throw Error("SCHEMA_REGISTRY_SUBJECT_NOT_FOUND", "the schema registry {} has no subject '{}'",
              name(), subject)
      .Hint("the subject of a topic's values is mostly <topic>-value");
}

RegisteredSchema SchemaRegistry::WithText(const std::string& subject, const std::string& text) {
  if (auto schema = Ask(subject, SubjectPath(subject), Json{{"schema", text}}.dump()))
    return *std::move(schema);
  throw Error("SCHEMA_REGISTRY_SUBJECT_NOT_FOUND",
              "the schema registry {} has no such schema under the subject '{}'", name(), subject);
}

std::optional<RegisteredSchema> SchemaRegistry::ById(uint32_t id, const std::string& subject) {
  if (id > INT32_MAX) return std::nullopt;  // A registry takes that for a wrong path.
  const std::string path = fmt::format("/schemas/ids/{}", id);
  std::optional<RegisteredSchema> schema;
  if (!subject.empty()) schema = Ask(subject, path + "?subject=" + Escaped(subject));
  // Some registries then look in that subject alone, where a topic's records may be of several.
  if (!schema && ContextOf(subject).empty()) schema = Ask(subject, path);
  if (schema) schema->id = id;
  return schema;
}

std::optional<RegisteredSchema> SchemaRegistry::ByGuid(const std::string& guid,
                                                       const std::string& subject) {
  return Ask(subject, "/schemas/guids/" + guid);
}

bool SchemaRegistry::Holds(const std::string& subject, const RegisteredSchema& schema) {
  for (int64_t version = Latest(subject).version; version > 0; --version) {
    const auto held = Ask(subject, fmt::format("{}/versions/{}", SubjectPath(subject), version));
    if (held && held->text == schema.text) return true;
  }
  return false;
}

SchemaRegistry::Dependencies SchemaRegistry::DependenciesOf(const RegisteredSchema& schema) {
  Dependencies found;
  std::set<std::string> begun;
  const auto add = [&](const auto& self, const RegisteredSchema& of) -> void {
    for (const auto& [name, named, version] : of.references) {
      const std::string subject = ContextOf(named).empty() ? of.context + named : named;
      if (!begun.insert(name).second) continue;
      if (begun.size() > kDependenciesMax)
        throw Error("SCHEMA_TOO_LARGE", "a schema has more than {} references", kDependenciesMax);
      auto next = Ask(subject, fmt::format("{}/versions/{}", SubjectPath(subject),
                                           version < 0 ? "latest" : std::to_string(version)));
      if (!next) {
        throw Error("SCHEMA_REGISTRY_SUBJECT_NOT_FOUND",
                    "a schema refers to version {} of '{}', which the registry lacks", version,
                    subject);
      }
      self(self, *next);
      found.emplace_back(name, *std::move(next));
    }
  };
  add(add, schema);
  return found;
}

}  // namespace headrace::connectors
