#pragma once

#include "incremental/cdc/key_history.h"

// The events that stand for a key's rows after a statement has changed them.
namespace headrace::incremental {

struct Adoption {
  struct Settled {
    Value sequence;
    bool covers_earlier = false;
  };

  /// In place of all the key's kept events. VersionsOf gives just the rows for them.
  std::vector<ChangeEvent> events;
  /// The sequences at which events are passed over from now on.
  std::vector<Settled> settled;
};

/// For SCD type 1. `row` is null if the key has none; its `start` is its sequence, or NULL if the
/// table does not have that.
Adoption AdoptRow(const Timeline& kept, const RowVersion* row, const ChangeRules& rules);

/// For SCD type 2. `was` are the versions of `kept`, and `rows` are in order and do not overlap.
Adoption AdoptVersions(const Timeline& kept, const std::vector<RowVersion>& was,
                       const std::vector<RowVersion>& rows);

}  // namespace headrace::incremental
