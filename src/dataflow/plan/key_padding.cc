#include "dataflow/plan/key_padding.h"

#include <fmt/format.h>

#include "types/schema_json.h"
#include "types/sized_strings.h"

namespace headrace::dataflow {

void NotePaddedKeys(const Lineage& lineage, std::span<const kernel::ExprPtr> keys, Traits& traits,
                    std::span<const kernel::ExprPtr> others) {
  Schema fields;
  bool pads = false;
  for (size_t i = 0; i < keys.size(); ++i) {
    Field& field = fields.emplace_back(fmt::format("c{}", i), AsNullable(keys[i]->type));
    const int64_t length = std::max(lineage.CharLengthOf(*keys[i]),
                                    others.empty() ? -1 : lineage.CharLengthOf(*others[i]));
    if (length < 0 || !field.type.Is(TypeId::kString)) continue;
    StringSizes{StringSizes::Kind::kChar, length}.WriteTo(field);
    pads = true;
  }
  if (pads) traits[kPaddedKeysTrait] = SchemaToJson(fields);
}

}  // namespace headrace::dataflow
