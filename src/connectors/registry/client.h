#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/options.h"
#include "connectors/net/http.h"

namespace headrace::connectors {

/// No good answer came, though it was asked several times. Trying again later may help.
inline constexpr std::string_view kRegistryUnavailable = "SCHEMA_REGISTRY_UNAVAILABLE";

/// The start of a qualified subject, such as ":.prod:"; else empty.
std::string ContextOf(const std::string& subject);

struct RegisteredSchema {
  struct Reference {
    /// An Avro type's full name, a Protobuf import's path, or a JSON `$ref`.
    std::string name;
    std::string subject;
    int64_t version = 0;
  };

  /// 0 if the registry did not say.
  int64_t id = 0;
  /// AVRO, PROTOBUF or JSON.
  std::string type;
  std::string text;
  std::vector<Reference> references;
  /// Under its subject; 0 if the registry did not say.
  int64_t version = 0;
  /// As in ":.prod:"; empty for the default. Ids and references count within a context.
  std::string context;
};

/// A client of Confluent's Schema Registry API. Safe to share among threads. No error of it holds a
/// secret.
class SchemaRegistry {
 public:
  using ReadFile = std::function<std::string(const std::string& path)>;

  /// `addresses` are URLs, between commas. Of `options` it takes those that start with
  /// `confluent.schema.registry.`. Asks nothing yet.
  SchemaRegistry(const std::string& addresses, const Options& options, const ReadFile& read);

  /// The first address, without credentials.
  const std::string& name() const { return addresses_[0]; }

  /// These two throw SCHEMA_REGISTRY_SUBJECT_NOT_FOUND.
  RegisteredSchema Latest(const std::string& subject);
  RegisteredSchema WithText(const std::string& subject, const std::string& text);
  /// These two give nullopt if the registry says that it has no such schema. `subject`, which may
  /// be empty, tells the context.
  std::optional<RegisteredSchema> ById(uint32_t id, const std::string& subject);
  std::optional<RegisteredSchema> ByGuid(const std::string& guid, const std::string& subject);
  /// Whether `schema` is one of the subject's versions.
  bool Holds(const std::string& subject, const RegisteredSchema& schema);

  /// All that `schema` refers to, however indirectly, by name; each after those that it needs.
  using Dependencies = std::vector<std::pair<std::string, RegisteredSchema>>;
  Dependencies DependenciesOf(const RegisteredSchema& schema);

 private:
  void Authorize(const Options& options, const std::string& from_address);
  std::optional<RegisteredSchema> Ask(const std::string& subject, const std::string& path,
                                      const std::string& body = "");
  HttpResponse Send(HttpRequest request, const std::string& path);

  std::vector<std::string> addresses_;
  std::map<std::string, std::string> headers_;
  int64_t retries_max_;
  int64_t first_wait_millis_;
  std::mutex mutex_;
  HttpClient http_;
  size_t preferred_ = 0;
};

}  // namespace headrace::connectors
