#include "formats/xml/decoder.h"

#include "formats/bytes/wire.h"
#include "formats/name_index.h"
#include "formats/scalar_cells.h"

namespace headrace::formats {
namespace {

using enum TypeId;

bool SetFromText(std::string_view text, const TimeFormats& times, kernel::ColumnWriter& out,
                 size_t row) {
  const DataType& type = out.type();
  if (type.Is(kString)) return SetAnyText(text, out, row), true;
  if (type.IsIntegral()) return SetWhole(text, out, row);
  if (type.IsFloating()) return SetFloating(text, out, row);
  if (type.Is(kDecimal)) return SetDecimal(text, out, row);
  if (!type.Is(kBoolean)) return SetTemporal(text, times, out, row);
  const bool truth = text == "1" || EqualsIgnoreCase(text, "true");
  out.Set(row, truth);
  return truth || text == "0" || EqualsIgnoreCase(text, "false");
}

}  // namespace

struct XmlDecoder::Node {
  explicit Node(const DataType& type) {
    if (type.Is(kBinary) || (type.id() > kTimestampNtz && !type.IsNested()) ||
        (type.Is(kMap) && !type.key().Is(kString))) {
      throw Unsupported("reading XML as " + type.ToSql());
    }
    for (const Field& field : type.fields()) {
      children.emplace_back(field.type);
      names.Add(field.name);
    }
  }

  std::vector<Node> children;
  NameIndex names;
  /// How often the element at hand has had this member.
  size_t count = 0;
};

XmlDecoder::XmlDecoder(const Schema& schema, const XmlOptions& options, Strays strays)
    : options_(options), strays_(strays), root_(std::make_unique<Node>(DataType::Struct(schema))) {}

XmlDecoder::~XmlDecoder() = default;

void XmlDecoder::Rescue(const XmlMember& member) {
  if (strays_ != Strays::kRescue) return;
  RescueAttributes(member);
  rescued_.push_back(
      {{path_.begin(), path_.end()}, std::string(member.Content(options_, buffer_))});
}

void XmlDecoder::RescueAttributes(const XmlMember& member) {
  if (strays_ != Strays::kRescue || !member.element.first_attribute()) return;
  ForEachMember(member.element, options_, [&](const XmlMember& inner) {
    if (inner.element || inner.name == options_.value_tag) return false;
    rescued_.push_back({{path_.begin(), path_.end()}, std::string(inner.text)});
    rescued_.back().path.back() += inner.name;
    return true;
  });
}

template <class Columns>
bool XmlDecoder::Fields(Node& node, const XmlMember& holder, Columns column_of, size_t row) {
  const bool rescues = strays_ == Strays::kRescue;
  // As in Spark, a incompatibility that ends the record takes the member that holds it along.
  const Node* cut_short = nullptr;
  const auto read = [&](const XmlMember& member) {
    const auto match = node.names.Find(member.name);
    met_unknown_ |= !match;
    if (!match || (rescues && !match->same_case && options_.case_sensitive))
      return Rescue(member), true;
    Writer* out = column_of(match->position);
    if (!out) return true;
    Node& field = node.children[match->position];
    if (out->type().Is(kArray)) {
      const bool fits = Any(field.children[0], member, out->child(0), out->AddElements(1));
      if (!fits) cut_short = &field;
      field.count += fits;
      return fits;
    }
    if (field.count++ > 0 && rescues) return Rescue(member), true;
    if (field.count > 1) out->ClearNull(row);
    const bool fits = Any(field, member, *out, row);
    if (!fits) field.count = 0;
    return fits;
  };
  const auto visit = [&](const XmlMember& member) {
    path_.push_back(member.name);
    const bool goes_on = read(member);
    path_.pop_back();
    return goes_on;
  };
  for (Node& field : node.children) field.count = 0;
  const bool goes_on = holder.element
                           ? ForEachMember(holder.element, options_, visit)
                           : holder.text.empty() || visit({options_.value_tag, {}, holder.text});
  for (size_t i = 0; i < node.children.size(); ++i) {
    Writer* out = column_of(i);
    const size_t count = node.children[i].count;
    if (out && count == 0) {
      out->SetNull(row);
    } else if (out && out->type().Is(kArray)) {
      const size_t end = out->element_count() - (cut_short == &node.children[i]);
      out->Set(row, kernel::ListEntry{end - count, count});
    }
  }
  return goes_on;
}

bool XmlDecoder::Any(Node& node, const XmlMember& member, Writer& out, size_t row) {
  if (!out.type().IsNested()) return Scalar(member, out, row);
  if (out.type().Is(kMap)) return Entries(node, member, out, row);
  if (out.type().Is(kStruct))
    return Fields(node, member, [&](size_t i) { return &out.child(i); }, row);
  const size_t at = out.AddElements(1);
  out.Set(row, kernel::ListEntry{at, 1});
  return Any(node.children[0], member, out.child(0), at);
}

bool XmlDecoder::Entries(Node& node, const XmlMember& member, Writer& out, size_t row) {
  const size_t first = out.element_count();
  const bool goes_on = ForEachMember(member.element, options_, [&](const XmlMember& entry) {
    const size_t at = out.AddElements(1);
    SetAnyText(entry.name, out.child(0), at);
    path_.push_back(entry.name);
    const bool fits = Any(node.children[1], entry, out.child(1), at);
    path_.pop_back();
    return fits;
  });
  out.Set(row, kernel::ListEntry{first, out.element_count() - first});
  return goes_on;
}

bool XmlDecoder::Scalar(const XmlMember& member, Writer& out, size_t row) {
  const std::string_view text = member.Content(options_, buffer_);
  const bool is_null = text == options_.null_value || (text.empty() && !out.type().Is(kString));
  const bool fits = is_null || SetFromText(text, options_.times, out, row);
  if (is_null || !fits) out.SetNull(row);
  if (fits) return RescueAttributes(member), true;
  if (first_incompatibility_.empty())
    first_incompatibility_ = IncompatibilityProblem(member.name, out.type(), text);
  Rescue(member);
  return strays_ != Strays::kEndRecord;
}

void XmlDecoder::Decode(pugi::xml_node element, std::span<Writer* const> columns, size_t row) {
  first_incompatibility_.clear();
  met_unknown_ = false;
  rescued_.clear();
  Fields(*root_, {"", element}, [columns](size_t i) { return columns[i]; }, row);
}

}  // namespace headrace::formats
