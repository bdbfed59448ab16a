#include "delta/identities.h"

#include <algorithm>

#include "base/error.h"
#include "delta/action_json.h"
#include "delta/column_mapping.h"
#include "delta/partition_values.h"
#include "delta/skipping.h"

namespace headrace::delta {
namespace {

constexpr const char* kStart = "delta.identity.start";
constexpr const char* kStep = "delta.identity.step";
constexpr const char* kAllowsExplicit = "delta.identity.allowExplicitInsert";
constexpr const char* kMark = "delta.identity.highWaterMark";

std::optional<int64_t> Number(const Field& field, const char* key) {
  const auto found = field.metadata.find(key);
  if (found == field.metadata.end()) return std::nullopt;
  if (const auto number = ParseInt(found->second)) return number;
  throw Error(kDamagedLog, "`{}` of the column `{}` is {}", key, field.name, found->second);
}

}  // namespace

std::optional<Identity> Identity::Of(const Field& field) {
  const std::optional<int64_t> start = Number(field, kStart);
  if (!start) return std::nullopt;
  const int64_t step = Number(field, kStep).value_or(1);
  if (step == 0) {
    throw Error("DELTA_IDENTITY_COLUMNS_ILLEGAL_STEP", "the identity `{}` has the step 0",
                field.name);
  }
  const auto allows = field.metadata.find(kAllowsExplicit);
  return Identity{*start, step, allows != field.metadata.end() && allows->second == "true",
                  Number(field, kMark)};
}

void Identity::WriteTo(Field& field) const {
  field.metadata[kStart] = std::to_string(start);
  field.metadata[kStep] = std::to_string(step);
  field.metadata[kAllowsExplicit] = allows_explicit ? "true" : "false";
  if (mark) field.metadata[kMark] = std::to_string(*mark);
}

Int128 Identity::Taken() const {
  if (!mark || (step > 0 ? *mark < start : *mark > start)) return 0;
  return (Int128{*mark} - start) / step + 1;
}

bool HasIdentities(const Schema& schema) {
  return std::ranges::any_of(schema,
                             [](const Field& field) { return field.metadata.contains(kStart); });
}

void CheckIdentities(const Metadata& metadata) {
  for (const Field& field : metadata.schema) {
    if (!Identity::Of(field)) continue;
    if (!field.type.Is(TypeId::kLong)) {
      throw Error("DELTA_IDENTITY_COLUMNS_UNSUPPORTED_DATA_TYPE",
                  "the identity `{}` is {}, not BIGINT", field.name, field.type.ToSql());
    }
    if (IsPartitionColumn(metadata, field.name)) {
      throw Error("DELTA_IDENTITY_COLUMNS_PARTITION_NOT_SUPPORTED",
                  "the identity `{}` cannot partition", field.name);
    }
  }
}

Schema WithoutMarks(Schema schema) {
  for (Field& field : schema) field.metadata.erase(kMark);
  return schema;
}

void KeepMarks(Metadata& metadata, const Metadata& other) {
  for (Field& field : metadata.schema) {
    std::optional<Identity> identity = Identity::Of(field);
    const auto same =
        std::ranges::find(other.schema, PhysicalName(field, MappingOf(metadata)),
                          [&](const Field& one) { return PhysicalName(one, MappingOf(other)); });
    const auto later = identity && same != other.schema.end() ? Identity::Of(*same) : std::nullopt;
    if (!later || later->start != identity->start || later->step != identity->step) continue;
    if (later->Taken() > identity->Taken()) identity->mark = later->mark;
    identity->WriteTo(field);
  }
}

bool MoveMarks(Metadata& metadata, const Files& files) {
  bool moved = false;
  for (Field& field : metadata.schema) {
    std::optional<Identity> identity = Identity::Of(field);
    if (!identity) continue;
    const Field physical{PhysicalName(field, MappingOf(metadata)), field.type};
    for (const FilePtr& file : files) {
      const ValueRange range = FileStatistics(*file).RangeOf(physical);
      const Value& furthest = identity->step > 0 ? range.high : range.low;
      if (!file->data_change || furthest.is_null()) continue;
      Identity next = *identity;
      next.mark = furthest.integer();
      if (next.Taken() <= identity->Taken()) continue;
      // Other writers add the step to the mark, so it stays among the column's own values.
      identity->mark = static_cast<int64_t>(next.start + (next.Taken() - 1) * next.step);
      moved = true;
    }
    identity->WriteTo(field);
  }
  return moved;
}

}  // namespace headrace::delta
