#pragma once

#include <optional>

#include "delta/actions.h"
#include "types/value.h"

// Identity columns.
namespace headrace::delta {

struct Identity {
  /// Nullopt for another column.
  static std::optional<Identity> Of(const Field& field);
  /// Makes `field` such a column.
  void WriteTo(Field& field) const;

  /// How many values from `start` on are used up.
  Int128 Taken() const;

  int64_t start = 1;
  int64_t step = 1;
  bool allows_explicit = false;
  /// The furthest value so far, in the direction of `step`.
  std::optional<int64_t> mark;
};

bool HasIdentities(const Schema& schema);
/// Throws for an identity column that Delta does not allow.
void CheckIdentities(const Metadata& metadata);

/// `schema`, as it was before any value was written.
Schema WithoutMarks(Schema schema);
/// Moves the marks of `metadata` up to those that the same columns have in `other`.
void KeepMarks(Metadata& metadata, const Metadata& other);
/// Moves the marks of `metadata` past the values of `files`. Returns whether any moved.
bool MoveMarks(Metadata& metadata, const Files& files);

}  // namespace headrace::delta
