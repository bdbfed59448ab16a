#pragma once

#include "connectors/registry/client.h"
#include "features/fields.h"
#include "formats/from_bytes.h"
#include "formats/protobuf/schema.h"
#include "kernel/expr.h"

namespace headrace::features {

/// How the key or the value of a Stream's records is read. A record that does not fit never throws.
class Side {
 public:
  /// As text.
  Side() = default;
  /// By a SchemaConfig; as text if that is absent.
  explicit Side(const Fields& schema);
  /// By the latest schema of a SchemaLocator's subject.
  Side(const Fields& locator, const std::shared_ptr<connectors::SchemaRegistry>& registry);

  const DataType& type() const { return type_; }

  /// The costly step, whose result the other two take.
  kernel::ExprPtr Parse(const kernel::ExprPtr& bytes) const;
  kernel::ExprPtr Value(const kernel::ExprPtr& parsed) const;
  /// False if some of the record did not fit. A record without bytes fits.
  kernel::ExprPtr Fits(const kernel::ExprPtr& bytes, const kernel::ExprPtr& parsed) const;

 private:
  void Use(std::shared_ptr<const formats::BytesDecoder> decoder, const Fields& definition);
  bool IsJsonObject() const { return is_json_ && type_.Is(TypeId::kStruct); }

  DataType type_ = TypeId::kString;
  bool is_json_ = false;
  std::shared_ptr<const formats::BytesDecoder> decoder_;
  std::string key_;
};

/// Throws unless a side whose SchemaConfig is `before` may change to `after`.
void CheckCompatible(const Fields& before, const Fields& after);

/// The message that a ProtoSchemaSpec names, and the schema that holds it.
std::pair<formats::protobuf::SchemaPtr, const formats::protobuf::Message*> MessageOf(
    const Fields& spec);

}  // namespace headrace::features
