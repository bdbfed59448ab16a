#include "formats/json/decoder.h"

#include <map>
#include <utility>

#include "formats/inferred_types.h"
#include "formats/json/reprint.h"
#include "formats/json/short_tokens.h"
#include "formats/json/variant.h"
#include "formats/name_index.h"
#include "formats/scalar_cells.h"
#include "types/base64.h"

namespace headrace::formats {
namespace {

using Kind = JsonScalar::Kind;
using Outcome = JsonDecoder::Outcome;
using Cause = JsonDecoder::Stray::Cause;

void CheckReadable(const DataType& type) {
  if (type.Is(TypeId::kMap) && !type.key().Is(TypeId::kString)) {
    throw Error("DATATYPE_MISMATCH.INVALID_JSON_MAP_KEY_TYPE",
                "the keys of a map read from JSON are STRING, unlike those of {}", type.ToSql());
  }
}

bool SetSeconds(std::string_view text, kernel::ColumnWriter& out, size_t row) {
  const auto seconds = ParseDigits(text);
  int64_t micros = 0;
  if (!seconds || __builtin_mul_overflow(*seconds, 1'000'000, &micros)) return false;
  out.Set(row, micros);
  return true;
}

/// Takes a value in one of the commonest forms, or returns false and changes nothing.
[[gnu::always_inline]] inline bool TakeCommon(JsonCursor& cursor, kernel::ColumnWriter& out,
                                              size_t row) {
  if (cursor.AtEnd()) return false;
  const std::string_view token = cursor.SpacedToken();
  const TypeId id = out.type().id();
  if (id == TypeId::kString) {
    if (!cursor.IsPlainString(token)) return false;
    out.SetPaddedString(row, {token.data() + 1, token.size() - 2});
  } else if (int64_t whole = 0; id == TypeId::kLong && ShortWhole(token, whole)) {
    out.Set(row, whole);
  } else if (double real = 0; id == TypeId::kDouble && ShortFraction(token, real)) {
    out.Set(row, real);
  } else if (id != TypeId::kInt || !ShortWhole(token, whole) ||
             !SetIfInRange<int32_t>(whole, out, row)) {
    return false;
  }
  cursor.Advance();
  return true;
}

/// The same for a value that no one wants.
[[gnu::always_inline]] inline bool SkipCommon(JsonCursor& cursor) {
  if (cursor.AtEnd() || cursor.AtContainer()) return false;
  const std::string_view token = cursor.SpacedToken();
  int64_t whole = 0;
  double real = 0;
  if (!cursor.IsPlainString(token) && !ShortWhole(token, whole) && !ShortFraction(token, real))
    return false;
  cursor.Advance();
  return true;
}

}  // namespace

/// A type, or a field or element within it, and what has been learnt of the order of members.
struct JsonDecoder::Node {
  Node(const DataType& type, const Field* field, size_t position)
      : name(field ? field->name : ""), field(field), position(position) {
    CheckReadable(type);
    children.reserve(type.fields().size());
    for (const Field& child : type.fields()) {
      children.emplace_back(child.type, &child, children.size());
      names.Add(child.name);
    }
  }

  /// A member that the type lacks.
  explicit Node(std::string_view stranger) : name(stranger), field(nullptr), position(0) {}

  /// The one for that name, unless there are too many. Knowing them keeps the order learnable.
  Node* Stranger(std::string_view text) {
    constexpr size_t kStrangersMax = 256, kNameBytesMax = 256;
    if (const auto found = strangers.find(text); found != strangers.end())
      return found->second.get();
    if (strangers.size() == kStrangersMax || text.size() > kNameBytesMax) return nullptr;
    return (strangers[std::string(text)] = std::make_unique<Node>(text)).get();
  }

  void NoteRounding(const DataType& type, const DataType& except) {
    notes_rounding = type.Is(TypeId::kDouble) && !except.Is(TypeId::kDouble);
    for (Node& child : children) {
      const std::optional<size_t> at = FindField(except.fields(), child.field->name);
      child.NoteRounding(child.field->type, at ? except.fields()[*at].type : DataType());
    }
  }

  QuotedName name;
  /// The member that came first in this object, and the one that followed this member, last time.
  Node* first = nullptr;
  Node* next = nullptr;
  /// Within this object: which of those names the member that is likely to come next, and how many
  /// fields have no value yet.
  Node** expected = nullptr;
  size_t missing = 0;
  /// How many objects this has been, and which of its parent's objects last had this member.
  uint64_t objects = 0;
  uint64_t seen_in = 0;
  bool notes_rounding = false;
  const Field* field;
  size_t position;
  std::vector<Node> children;
  NameIndex names;
  std::map<std::string, std::unique_ptr<Node>, std::less<>> strangers;
};

JsonDecoder::JsonDecoder(const DataType& type, const JsonOptions& options, bool notes_unknown)
    : options_(options),
      notes_unknown_(notes_unknown),
      type_(type),
      root_(std::make_unique<Node>(type_, nullptr, 0)) {}

JsonDecoder::~JsonDecoder() = default;

void JsonDecoder::NoteRounding(const DataType& except) { root_->NoteRounding(type_, except); }

bool JsonDecoder::SetScalar(const JsonScalar& scalar, Writer& out, size_t row) const {
  const DataType& type = out.type();
  switch (scalar.kind) {
    case Kind::kWhole:
      if (type.IsIntegral()) return SetWhole(scalar.text, out, row);
      if (type.Is(TypeId::kTimestamp)) return SetSeconds(scalar.text, out, row);
      [[fallthrough]];
    case Kind::kFraction:
    case Kind::kNonFinite:
      if (type.IsFloating()) return SetFloating(scalar.text, out, row);
      return type.Is(TypeId::kDecimal) && SetDecimal(scalar.text, out, row);
    case Kind::kString:
      if (!type.Is(TypeId::kString)) return SetFromString(scalar.text, out, row);
      out.SetString(row, scalar.text);
      return true;
    case Kind::kBoolean:
      if (type.Is(TypeId::kBoolean)) out.Set(row, scalar.text[0] == 't');
      return type.Is(TypeId::kBoolean);
    case Kind::kNull:
      out.SetNull(row);
      return true;
    case Kind::kInvalid:
      break;
  }
  return false;
}

bool JsonDecoder::SetFromString(std::string_view text, Writer& out, size_t row) const {
  const DataType& type = out.type();
  if (type.Is(TypeId::kBinary)) return SetIfAny(DecodeBase64(text), out, row);
  if (type.Is(TypeId::kDecimal)) return SetDecimal(text, out, row);
  if (!type.IsFloating()) return SetTemporal(text, options_.times, out, row);
  return options_.dialect.non_numeric_numbers && IsNonFinite(text) && SetFloating(text, out, row);
}

Outcome JsonDecoder::SetAsText(JsonCursor start, JsonCursor& cursor, Writer& out, size_t row) {
  const std::string_view written = start.Until(cursor.position());
  if (options_.verbatim_strings ||
      (options_.keeps_digits && (ExceedsDouble(written) || IsRoundedByDouble(written)))) {
    out.SetString(row, written);
  } else {
    text_.clear();
    AppendCompact(start, text_);
    out.SetString(row, text_);
  }
  return Outcome::kDone;
}

Outcome JsonDecoder::Any(Node& node, JsonCursor& cursor, Writer& out, size_t row) {
  if (out.type().Is(TypeId::kVariant)) [[unlikely]] {
    if (!JsonCursor(cursor).Skip()) return Outcome::kInvalid;
    return SetIfAny(TakeVariant(cursor), out, row) ? Outcome::kDone : Outcome::kIncompatibility;
  }
  if (cursor.AtContainer()) return Container(node, cursor, out, row);
  const JsonCursor start = cursor;
  const JsonScalar scalar = cursor.TakeScalar();
  if (SetScalar(scalar, out, row)) [[likely]] {
    if (node.notes_rounding && (scalar.kind == Kind::kWhole || scalar.kind == Kind::kFraction))
      has_rounded_ |= IsRoundedByDouble(scalar.text);
    return Outcome::kDone;
  }
  if (scalar.kind == Kind::kInvalid) return Outcome::kInvalid;
  return out.type().Is(TypeId::kString) ? SetAsText(start, cursor, out, row)
                                        : Outcome::kIncompatibility;
}

JsonDecoder::Node* JsonDecoder::FindMember(Node& object, JsonCursor& cursor, bool& valid) {
  const JsonCursor member = cursor;
  const JsonScalar name = cursor.TakeName();
  valid = name.kind == Kind::kString;
  const auto match = object.names.Find(name.text);
  Node* node = valid && match ? &object.children[match->position] : nullptr;
  if (node && (match->same_case || !options_.case_sensitive)) return node;
  if (Node* stranger = valid && !node ? object.Stranger(name.text) : nullptr) return stranger;
  strays_.push_back(node ? Stray{Cause::kOtherCase, member, node->field}
                         : Stray{Cause::kUnknown, member, nullptr});
  return nullptr;
}

template <class Columns>
[[gnu::noinline]] bool JsonDecoder::Member(Node& object, JsonCursor& cursor, Columns column_of,
                                           size_t row) {
  const JsonCursor member = cursor;
  Node* field = *object.expected;
  if (!field || !field->name.Take(cursor)) {
    bool named = false;
    field = FindMember(object, cursor, named);
    if (!field) return named && cursor.Skip();
    *object.expected = field;
  }
  object.expected = &field->next;
  if (!field->field) {
    strays_.push_back({Cause::kUnknown, member, nullptr});
    return cursor.Skip();
  }
  const bool repeated = std::exchange(field->seen_in, object.objects) == object.objects;
  object.missing -= !repeated;
  Writer* out = column_of(field->position);
  if (!out) return cursor.Skip();
  if (repeated) out->ClearNull(row);
  const Outcome outcome = Any(*field, cursor, *out, row);
  const bool is_rounded = std::exchange(has_rounded_, false);
  if (outcome == Outcome::kIncompatibility) {
    out->SetNull(row);
    strays_.push_back({Cause::kIncompatibility, member, field->field});
  } else if (is_rounded) {
    strays_.push_back({Cause::kRounded, member, field->field});
  }
  return outcome != Outcome::kInvalid;
}

template <class Columns>
Outcome JsonDecoder::Object(Node& node, JsonCursor& at, Columns column_of, size_t row) {
  const uint64_t serial = ++node.objects;
  node.expected = &node.first;
  node.missing = node.children.size();
  JsonCursor cursor = at;  // No call gets its address, so it stays in registers.
  const bool valid = cursor.ForEach([&]() __attribute__((always_inline)) {
    at.MoveTo(cursor);
    Node* field = *node.expected;
    Writer* out =
        field && field->field && field->seen_in != serial ? column_of(field->position) : nullptr;
    if (out && field->name.Take(cursor) &&
        (TakeCommon(cursor, *out, row) ||
         (cursor.Peek() == '{' && out->type().Is(TypeId::kStruct)))) [[likely]] {
      field->seen_in = serial;
      node.expected = &field->next;
      --node.missing;
      if (!out->type().Is(TypeId::kStruct)) return true;
      at.MoveTo(cursor);
      if (Container(*field, at, *out, row) != Outcome::kDone) return false;
    } else if (field && !field->field && !notes_unknown_ && field->name.Take(cursor)) {
      node.expected = &field->next;
      if (SkipCommon(cursor)) return true;
      at.MoveTo(cursor);
      if (!at.Skip()) return false;
    } else if (!Member(node, at, column_of, row)) {
      return false;
    }
    cursor.MoveTo(at);
    return true;
  });
  at.MoveTo(cursor);
  if (!valid) return Outcome::kInvalid;
  for (size_t i = 0; node.missing > 0; ++i) {
    if (node.children[i].seen_in == serial) continue;
    if (Writer* out = column_of(i)) out->SetNull(row);
    --node.missing;
  }
  return Outcome::kDone;
}

Outcome JsonDecoder::List(Node& node, JsonCursor& cursor, Writer& out, size_t row) {
  const bool named = out.type().Is(TypeId::kMap);
  const size_t first = out.element_count();
  const size_t strays_before = strays_.size();
  bool fits = true;
  const bool valid = cursor.ForEach([&] {
    const JsonScalar key = named ? cursor.TakeName() : JsonScalar{};
    if (named && key.kind != Kind::kString) return false;
    const size_t element = out.AddElements(1);
    if (named) out.child(0).SetString(element, key.text);
    if (TakeCommon(cursor, out.child(named), element)) return true;
    const Outcome outcome = Any(node.children.back(), cursor, out.child(named), element);
    if (outcome != Outcome::kDone) {
      out.child(named).SetNull(element);
      fits = false;
    }
    return outcome != Outcome::kInvalid;
  });
  if (!valid) return Outcome::kInvalid;
  out.Set(row, kernel::ListEntry{first, out.element_count() - first});
  if (fits) return Outcome::kDone;
  strays_.erase(strays_.begin() + static_cast<ptrdiff_t>(strays_before), strays_.end());
  return Outcome::kIncompatibility;
}

Outcome JsonDecoder::Container(Node& node, JsonCursor& cursor, Writer& out, size_t row) {
  const bool object = cursor.Peek() == '{';
  if (object && out.type().Is(TypeId::kStruct)) {
    return Object(node, cursor, [&](size_t field) { return &out.child(field); }, row);
  }
  if (out.type().Is(object ? TypeId::kMap : TypeId::kArray)) return List(node, cursor, out, row);
  const JsonCursor start = cursor;
  if (!cursor.Skip()) return Outcome::kInvalid;
  return out.type().Is(TypeId::kString) ? SetAsText(start, cursor, out, row)
                                        : Outcome::kIncompatibility;
}

Outcome JsonDecoder::Decode(JsonCursor& cursor, Writer& out, size_t row) {
  strays_.clear();
  return Any(*root_, cursor, out, row);
}

Outcome JsonDecoder::DecodeFields(JsonCursor& cursor, std::span<Writer* const> columns,
                                  size_t row) {
  strays_.clear();
  if (cursor.Peek() != '{') return cursor.Skip() ? Outcome::kIncompatibility : Outcome::kInvalid;
  return Object(*root_, cursor, [columns](size_t field) { return columns[field]; }, row);
}

std::string JsonDecoder::FirstIncompatibility() const {
  for (const Stray& stray : strays_) {
    if (stray.cause != Cause::kIncompatibility) continue;
    JsonCursor cursor = stray.member;
    cursor.TakeName();
    return IncompatibilityProblem(stray.field->name, stray.field->type, cursor.TakeVerbatim());
  }
  return "";
}

}  // namespace headrace::formats
