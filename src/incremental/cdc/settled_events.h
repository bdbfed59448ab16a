#pragma once

#include "incremental/cdc/event_layout.h"
#include "incremental/changes/helper_tables.h"
#include "incremental/changes/plans.h"

// A statement on an AUTO CDC target overrules the events that made the rows it changed. Should they
// come again, they are passed over. They are known by a digest of their key, since the key itself
// may be what was erased.
namespace headrace::incremental {

/// The helper's name. A target has it once a statement has changed its rows.
inline constexpr const char* kSettled = "settled";

/// Its columns: the digest, a sequence, and whether all earlier sequences are settled too.
Schema SettledSchema(const EventLayout& layout);

/// `columns` start with those of the key. Widening one of them leaves the digest as it is.
std::string KeyDigest(const Value::Items& key, const Schema& columns);

/// Those of `events`, which start with the columns of `layout`, that no statement has overruled.
kernel::RelPtr Unsettled(const kernel::RelPtr& events, const EventLayout& layout,
                         HelperTables& helpers, const Runner& runner);

}  // namespace headrace::incremental
