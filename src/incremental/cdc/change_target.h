#pragma once

#include <optional>
#include <string>
#include <vector>

#include "delta/actions.h"

namespace headrace::incremental {

inline constexpr const char* kStartColumn = "__START_AT";
inline constexpr const char* kEndColumn = "__END_AT";

enum class ChangeOp : int8_t {
  kUpsert,
  kDelete,
  kTruncate,
  /// A version that a statement left in a table of SCD type 2. It takes nothing from the version
  /// before it, and never merges with that one.
  kVersion,
};

/// How the events of one key make its rows. Columns are those of ChangeTarget::payload.
struct ChangeRules {
  /// Whether a row depends on earlier events too, so that their values must be kept.
  bool NeedsValues() const;

  bool history = false;  ///< SCD type 2.
  /// Whether each event lists the columns that it sets.
  bool lists_columns = false;
  std::vector<bool> is_key;
  std::vector<bool> ignores_null;
  std::vector<bool> tracked;
};

/// How the table of an AUTO CDC flow is made of events. It is stored with them, so that they can be
/// read without the pipeline's code.
struct ChangeTarget {
  /// For the columns that `table` has now. Nullopt if it has lost a key.
  static std::optional<ChangeTarget> FromJson(const std::string& json, const delta::Metadata& table,
                                              const DataType& stored_sequence);
  std::string ToJson() const;

  /// The table's columns that events carry.
  Schema payload;
  std::vector<size_t> key_columns;
  ChangeRules rules;
  DataType sequence_type;
  /// The columns that hold a row's sequence, if the table has those: one, or a struct's fields.
  std::vector<size_t> sequence_columns;
};

/// Whether the table computes the column, unless a flow gives it.
bool IsComputed(const Field& column);

/// What events call a column. One that is dropped and added again gets another name.
std::string StoredName(const Field& column);

}  // namespace headrace::incremental
