#pragma once

#include <memory>

#include "connectors/registry/client.h"
#include "formats/from_bytes.h"

// Records in Confluent's framing, each of which names its schema in a registry.
namespace headrace::connectors {

struct Subject {
  std::shared_ptr<SchemaRegistry> registry;
  /// May be empty for reading, given `schema`.
  std::string name;
  /// Avro only: the schema to read or write by, in place of the subject's latest.
  std::optional<std::string> schema;
  /// Protobuf only: the message, in place of the one that the subject names, or the first.
  std::optional<std::string> message;
  /// Those of from_avro or from_protobuf.
  Options options;
  /// Whether a record of a newer schema throws kSchemaEvolved, rather than being read as the older.
  bool restarts = false;
  /// Whether a record of another type, or of a schema that cannot be read, counts as damaged.
  bool refuses_others = false;
};

/// These ask for the subject's latest schema now, and for a record's own when they first meet it.
/// All fields of their types are nullable. A failure of the registry is never kDamaged.
formats::BytesDecoderPtr RegistryAvroDecoder(const Subject& subject);
formats::BytesDecoderPtr RegistryProtobufDecoder(const Subject& subject);

formats::BytesEncoderPtr RegistryAvroEncoder(const Subject& subject, const DataType& type);
formats::BytesEncoderPtr RegistryProtobufEncoder(const Subject& subject, const DataType& type);

}  // namespace headrace::connectors
