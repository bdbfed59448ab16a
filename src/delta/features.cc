#include "delta/features.h"

#include <algorithm>

#include "base/error.h"
#include "delta/properties.h"

namespace headrace::delta {
namespace {

constexpr int kReaderFeatures = 3;
constexpr int kWriterFeatures = 7;

struct Feature {
  std::string_view name;
  /// The lowest versions that have it.
  int reader_version;
  int writer_version;
  /// The boolean property that turns it on, if any.
  const char* property = nullptr;
};

constexpr Feature kFeatures[] = {
    {"appendOnly", 1, 2, kAppendOnly},
    {"invariants", 1, 2},
    {"checkConstraints", 1, 3},
    {"changeDataFeed", 1, 4, kChangeFeed},
    {"generatedColumns", 1, 4},
    {"columnMapping", 2, 5},
    {"identityColumns", 1, 6},
    {"allowColumnDefaults", 1, 7},
    {"checkpointProtection", 1, 7},
    {"clustering", 1, 7},
    {"domainMetadata", 1, 7},
    {"inCommitTimestamp", 1, 7, kInCommitTimestamps},
    {"rowTracking", 1, 7, kRowTracking},
    {"deletionVectors", 3, 7, kDeletionVectors},
    {"timestampNtz", 3, 7},
    {"typeWidening", 3, 7, kTypeWidening},
    {"typeWidening-preview", 3, 7},
    {"v2Checkpoint", 3, 7},
    {"vacuumProtocolCheck", 3, 7},
    {"variantType", 3, 7},
    {"variantType-preview", 3, 7},
    {"variantShredding", 3, 7, "delta.enableVariantShredding"},
    {"variantShredding-preview", 3, 7},
};

const Feature* FindFeature(std::string_view name) {
  const auto* found = std::ranges::find_if(
      kFeatures, [&](const Feature& feature) { return EqualsIgnoreCase(feature.name, name); });
  return found == std::end(kFeatures) ? nullptr : found;
}

void CheckKnown(const Snapshot& snapshot, const std::set<std::string>& features, int version,
                int version_max, std::string_view use) {
  if (version > version_max) {
    throw Error("DELTA_INVALID_PROTOCOL_VERSION", "to {} {} takes version {} of Delta's protocol",
                Lower(use), snapshot.root, version);
  }
  for (const std::string& name : features) {
    if (FindFeature(name)) continue;
    throw Error(fmt::format("DELTA_UNSUPPORTED_FEATURES_FOR_{}", use),
                "to {} {} takes the table feature `{}`, which Headrace lacks", Lower(use),
                snapshot.root, name);
  }
}

void AddSchemaFeatures(const Schema& fields, bool in_collection, std::set<std::string>& features) {
  static constexpr std::pair<const char*, const char*> kByMetadata[] = {
      {"delta.invariants", "invariants"},
      {"delta.generationExpression", "generatedColumns"},
      {"delta.identity.start", "identityColumns"},
      {"CURRENT_DEFAULT", "allowColumnDefaults"}};
  for (const Field& field : fields) {
    if (!field.nullable && !in_collection) features.insert("invariants");
    if (field.type.Is(TypeId::kTimestampNtz)) features.insert("timestampNtz");
    if (field.type.Is(TypeId::kVariant)) features.insert("variantType");
    for (const auto& [key, feature] : kByMetadata) {
      if (field.metadata.contains(key)) features.insert(feature);
    }
    AddSchemaFeatures(field.type.fields(), !field.type.Is(TypeId::kStruct), features);
  }
}

void AddPropertyFeatures(const Options& properties, std::set<std::string>& features) {
  constexpr std::string_view kNamed = "delta.feature.";
  for (const Feature& feature : kFeatures) {
    if (feature.property && properties.Bool(feature.property, false)) {
      features.emplace(feature.name);
    }
  }
  for (const auto& [key, value] : properties) {
    const std::string lower = Lower(key);
    if (lower.starts_with(kNamed)) features.insert(key.substr(kNamed.size()));
    if (lower.starts_with("delta.constraints.")) features.insert("checkConstraints");
    if (lower.starts_with("delta.enableicebergcompat") && properties.Bool(key, false)) {
      features.insert("icebergCompat" + Upper(key.substr(key.size() - 2)));
    }
  }
  if (Lower(properties.Text(kMappingMode, "none")) != "none") features.insert("columnMapping");
  if (Lower(properties.Text("delta.checkpointPolicy", "")) == "v2") features.insert("v2Checkpoint");
}

}  // namespace

std::set<std::string> FeaturesOf(const Protocol& protocol) {
  if (protocol.writer_version >= kWriterFeatures) return protocol.writer_features;
  std::set<std::string> features;
  for (const Feature& feature : kFeatures) {
    if (feature.writer_version <= protocol.writer_version &&
        feature.reader_version <= protocol.reader_version) {
      features.emplace(feature.name);
    }
  }
  return features;
}

void CheckReadable(const Snapshot& snapshot) {
  const Protocol& protocol = snapshot.protocol;
  CheckKnown(snapshot, protocol.reader_features, protocol.reader_version, kReaderFeatures, "READ");
}

void CheckWritable(const Snapshot& snapshot) {
  const Protocol& protocol = snapshot.protocol;
  CheckKnown(snapshot, protocol.writer_features, protocol.writer_version, kWriterFeatures, "WRITE");
}

Protocol ProtocolFor(const Protocol& current, const Metadata& metadata,
                     std::set<std::string> more) {
  AddSchemaFeatures(metadata.schema, false, more);
  AddPropertyFeatures(metadata.properties, more);
  if (more.contains("clustering") || more.contains("rowTracking")) more.insert("domainMetadata");
  std::set<std::string> features = FeaturesOf(current);
  if (more.contains("variantShredding")) more.insert("variantType");
  std::erase_if(more,
                [&](const std::string& name) { return features.contains(name + "-preview"); });
  Protocol protocol = current;
  for (const std::string& name : more) {
    const Feature* feature = FindFeature(name);
    if (!feature) throw Unsupported(fmt::format("the Delta table feature `{}`", name));
    if (!features.emplace(feature->name).second) continue;
    protocol.reader_version = std::max(protocol.reader_version, feature->reader_version);
    protocol.writer_version = std::max(protocol.writer_version, feature->writer_version);
  }
  if (protocol.writer_version < kWriterFeatures) return protocol;
  protocol.writer_features = features;
  for (const std::string& name : features) {
    const Feature* feature = FindFeature(name);
    if (protocol.reader_version >= kReaderFeatures && feature && feature->reader_version > 1) {
      protocol.reader_features.insert(name);
    }
  }
  return protocol;
}

}  // namespace headrace::delta
