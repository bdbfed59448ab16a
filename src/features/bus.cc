#include "features/bus.h"

#include "base/json_text.h"
#include "connectors/buses.h"
#include "dataflow/reported_offsets.h"

namespace headrace::features {
namespace {

using dataflow::Position;

std::pair<std::string, std::string> SecretName(const Fields& reference) {
  reference.Allow({"scope", "key"});
  return {reference["scope"].Text(), reference["key"].Text()};
}

std::string SecretOf(const warehouse::Warehouse& warehouse, const Fields& reference) {
  const auto [scope, key] = SecretName(reference);
  return reference.Checked([&] { return warehouse.secrets().Get(scope, key); });
}

catalog::Connection ConnectionOf(warehouse::Warehouse& warehouse, const Fields& name) {
  const std::string text = name.Text();
  catalog::Connection connection = name.Checked([&] {
    return warehouse.catalog().Look([&](const auto& names) { return names.GetConnection(text); });
  });
  if (connection.type != "KAFKA")
    throw name.Invalid("names a connection that is not of the type KAFKA");
  return connection;
}

std::string IamLogin(warehouse::Warehouse& warehouse, const std::string& name) {
  const auto credential =
      warehouse.catalog().Look([&](const auto& names) { return names.FindConnection(name); });
  if (!credential || credential->type != "SERVICE_CREDENTIAL") {
    throw Error(kInvalid, "there is no service credential `{}`", name)
        .Hint("make it with CREATE SERVICE CREDENTIAL");
  }
  const Options names = {{"profile", "awsProfileName"},
                         {"role_arn", "awsRoleArn"},
                         {"external_id", "awsRoleExternalId"},
                         {"access_key_id", "awsRoleAccessKeyId"},
                         {"secret_access_key", "awsRoleSecretAccessKey"}};
  std::string login = "software.amazon.msk.auth.iam.IAMLoginModule required";
  for (const auto& [key, value] : credential->Reveal(warehouse.secrets()))
    login += fmt::format(" {}={}", *names.Get(key), JsonString(value));
  return login + ";";
}

Options LoginByConnection(warehouse::Warehouse& warehouse, const Fields& name) {
  const Options given = ConnectionOf(warehouse, name).Reveal(warehouse.secrets());
  Options options{{"kafka.bootstrap.servers", given.Text("bootstrap_servers", "")}};
  const std::string mechanism =
      Upper(given.Text("sasl_mechanism", given.Has("user") ? "PLAIN" : ""));
  if (given.Has("credential")) {
    if (!mechanism.empty())
      throw name.Invalid("names a connection with both a credential and a user");
    options.Set("kafka.sasl.mechanism", "AWS_MSK_IAM");
    options.Set("kafka.sasl.jaas.config",
                name.Checked([&] { return IamLogin(warehouse, *given.Get("credential")); }));
  } else if (!mechanism.empty()) {
    if (!given.Has("user") || !given.Has("password"))
      throw name.Invalid(
          "names a connection that has a sasl_mechanism, and lacks `user` or `password`");
    options.SetAll({{"kafka.sasl.mechanism", mechanism},
                    {"kafka.sasl.username", *given.Get("user")},
                    {"kafka.sasl.password", *given.Get("password")}});
  }
  if (options.Has("kafka.sasl.mechanism")) options.Set("kafka.security.protocol", "SASL_SSL");
  return options;
}

Options LoginByCertificate(warehouse::Warehouse& warehouse, const Fields& direct) {
  const Fields tls = direct.Allow({"bootstrap_servers", "mtls_config"})["mtls_config"];
  tls.Allow({"keystore_location", "keystore_password_ref", "key_password_ref",
             "truststore_location", "truststore_password_ref", "disable_hostname_verification"});
  Options options{{"kafka.bootstrap.servers", direct["bootstrap_servers"].Text()},
                  {"kafka.security.protocol", "SSL"},
                  {"kafka.ssl.key.password", SecretOf(warehouse, tls["key_password_ref"])}};
  for (const std::string store : {"keystore", "truststore"}) {
    const Fields location = tls[store + "_location"];
    if (!Lower(location.Text()).starts_with("/volumes/") ||
        location.Text().find("/../") != std::string::npos)
      throw location.Invalid("must be a file under /Volumes");
    location.Checked([&] { warehouse.files().Open(location.Text()); });
    options.Set("kafka.ssl." + store + ".location", location.Text());
    options.Set("kafka.ssl." + store + ".password",
                SecretOf(warehouse, tls[store + "_password_ref"]));
  }
  if (tls["disable_hostname_verification"].json() == true)
    options.Set("kafka.ssl.endpoint.identification.algorithm", "");
  return options;
}

Options Subscription(const Fields& source) {
  const Fields kafka = source.Allow({"kafka_stream_config"})["kafka_stream_config"];
  const Fields mode = kafka.Allow({"subscription_mode", "extra_options"})["subscription_mode"];
  const std::string how = mode.OneOf({"subscribe", "subscribe_pattern", "assign"});
  Options options{{how == "subscribe_pattern" ? "subscribePattern" : how, mode[how].Text()}};
  if (const Fields extra = kafka["extra_options"]) {
    extra.Allow({"maxOffsetsPerTrigger", "startingOffsets", "includeHeaders",
                 "kafka.request.timeout.ms", "kafka.session.timeout.ms",
                 "kafka.max.partition.fetch.bytes"});
    for (const auto& [key, value] : extra.TextMap()) options.Set(key, value);
  }
  return options;
}

class Started final : public dataflow::StreamSource, public dataflow::ReportsOffsets {
 public:
  Started(std::shared_ptr<const StreamSource> source, std::optional<Position> start)
      : source_(std::move(source)), start_(std::move(start)) {}

  const Schema& schema() const override { return source_->schema(); }
  std::string Describe() const override { return source_->Describe(); }
  std::string Key() const override { return "records"; }
  std::string OffsetsIn(const std::string& position) const override {
    return ReportedOffsets(*source_, position);
  }

  std::unique_ptr<dataflow::StreamCursor> Open(const std::optional<Position>& position,
                                               const std::string& folder) const override {
    if (!start_) return std::make_unique<Nothing>();
    return source_->Open(position ? position : start_, folder);
  }
  std::unique_ptr<dataflow::LiveReader> OpenLive(
      const std::optional<Position>& position, const std::vector<size_t>& columns) const override {
    return source_->OpenLive(position ? position : start_, columns);
  }

 private:
  struct Nothing final : dataflow::StreamCursor {
    std::optional<dataflow::Slice> Next() override { return std::nullopt; }
  };

  std::shared_ptr<const StreamSource> source_;
  std::optional<Position> start_;
};

}  // namespace

std::shared_ptr<const dataflow::StreamSource> OpenTopics(warehouse::Warehouse& warehouse,
                                                         const Fields& stream,
                                                         const Options& more) {
  Options options = Subscription(stream["source_config"]);
  const Fields login = stream["connection_config"];
  const std::string how = login.OneOf({"uc_connection_name", "direct_mtls_config"});
  options.SetAll((how == "uc_connection_name" ? LoginByConnection : LoginByCertificate)(
      warehouse, login[how]));
  options.SetAll(more);
  return std::static_pointer_cast<const dataflow::StreamSource>(
      stream["source_config"].Checked([&] {
        return FindBus(&connectors::Bus::format, "kafka")
            ->Open({options, /*streaming=*/true, {}, [&](const std::string& path) {
                      return warehouse.files().ReadAll(path);
                    }});
      }));
}

std::shared_ptr<connectors::SchemaRegistry> OpenRegistry(warehouse::Warehouse& warehouse,
                                                         const Fields& stream) {
  const Fields config = stream["schema_config"]["schema_registry_config"];
  if (!config) return nullptr;
  const Fields name = config["uc_connection"] ? config["uc_connection"]
                                              : stream["connection_config"]["uc_connection_name"];
  const catalog::Connection connection = ConnectionOf(warehouse, name);
  const Options given = connection.Reveal(warehouse.secrets());
  if (!given.Has("schema_registry_url"))
    throw name.Invalid("names a connection without `schema_registry_url`");
  Options options;
  if (const auto key = given.Get("schema_registry_api_key")) {
    const std::string secret = SecretOf(warehouse, config["api_secret_ref"]);
    if (given.Text("schema_registry_api_secret", secret) != secret)
      throw config["api_secret_ref"].Invalid(
          "is not the connection's `schema_registry_api_secret`");
    options = {{"confluent.schema.registry.basic.auth.credentials.source", "USER_INFO"},
               {"confluent.schema.registry.basic.auth.user.info", *key + ":" + secret}};
  }
  return std::make_shared<connectors::SchemaRegistry>(
      *given.Get("schema_registry_url"), options,
      [&warehouse](const std::string& path) { return warehouse.files().ReadAll(path); });
}

kernel::SourcePtr StartingAt(std::shared_ptr<const dataflow::StreamSource> source,
                             std::optional<Position> start) {
  return std::make_shared<Started>(std::move(source), std::move(start));
}

}  // namespace headrace::features
