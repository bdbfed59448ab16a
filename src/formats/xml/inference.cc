#include "formats/xml/inference.h"

#include <algorithm>
#include <utility>

#include "formats/inferred_types.h"
#include "formats/scalar_cells.h"
#include "types/number_text.h"

namespace headrace::formats {
namespace {

using enum TypeId;

// In a draft each node is a struct of its children and of these, which no XML name can be.
constexpr const char* kOwnType = "<type";
constexpr const char* kRepeats = "<repeats";

/// `plain` is the type of further text that belongs to the node.
DataType Settled(const DataType& draft, const XmlOptions& options, DataType plain = {}) {
  bool repeats = false;
  Schema fields;
  for (const Field& field : draft.fields()) {
    if (field.name == kOwnType) {
      plain = CommonType(plain, field.type);
    } else if (field.name == kRepeats) {
      repeats = true;
    } else {
      fields.push_back(field);
    }
  }
  DataType type = plain.Is(kVoid) || !fields.empty() ? kString : plain;
  if (!fields.empty() && (plain.Is(kVoid) || FindField(fields, options.value_tag))) {
    for (Field& field : fields)
      field.type = Settled(field.type, options, field.name == options.value_tag ? plain : kVoid);
    std::ranges::sort(fields, {}, &Field::name);
    type = DataType::Struct(std::move(fields));
  }
  return repeats ? DataType::Array(type) : type;
}

}  // namespace

Schema XmlInference::Settle(const DataType& draft, const XmlOptions& options) {
  return Settled(MergeCaseVariants(draft), options).fields();
}

DataType XmlInference::DraftOf(const Node& node) {
  Schema fields = {{kOwnType, node.type}};
  if (node.repeats) fields.push_back({kRepeats, kBoolean});
  for (const auto& [name, child] : node.children) fields.push_back({name, DraftOf(child)});
  return DataType::Struct(std::move(fields));
}

void XmlInference::AddMembers(Node& node, pugi::xml_node element, int depth) {
  if (depth == kInferredDepthMax) {
    throw Error("UNABLE_TO_INFER_SCHEMA", "the XML is nested more than {} deep", depth)
        .Hint("give a `schema` that reads the deep part as STRING");
  }
  const uint64_t serial = ++elements_;
  ForEachMember(element, options_, [&](const XmlMember& member) {
    auto found = node.children.find(member.name);
    if (found == node.children.end()) {
      CheckInferredFields(++fields_);
      found = node.children.emplace(member.name, Node()).first;
    }
    Node& child = found->second;
    child.repeats |= std::exchange(child.last_parent, serial) == serial;
    if ((options_.reads_attributes && member.element.first_attribute()) ||
        (types_ != Types::kOnlyStrings && member.HasElements())) {
      AddMembers(child, member.element, depth + 1);
    } else if (!child.type.Is(kString)) {
      child.type = CommonType(child.type, TypeOf(member.Content(options_, buffer_)));
    }
    return true;
  });
}

DataType XmlInference::TypeOf(std::string_view text) const {
  if (text.empty() || text == options_.null_value) return kVoid;
  if (types_ == Types::kOnlyStrings) return kString;
  if (ParseDigits(text)) return kLong;
  if (text.find_first_not_of("+-.0123456789eE") == text.npos && ParseDouble(text)) {
    return options_.prefers_decimal ? DecimalTypeOf(text) : kDouble;
  }
  if (types_ == Types::kOnlyNumbers) return kVoid;
  if (EqualsIgnoreCase(text, "true") || EqualsIgnoreCase(text, "false")) return kBoolean;
  if (options_.times.LooksLikeDate(text)) return kDate;
  return options_.times.TimestampTypeOf(text).value_or(kString);
}

}  // namespace headrace::formats
