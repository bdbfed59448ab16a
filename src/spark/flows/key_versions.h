#pragma once

#include "incremental/cdc/event_layout.h"
#include "spark/sql/text.h"

// pipeline/cdc/key_history.h in SQL: what the events of each key mean.
namespace headrace::spark {

/// What the columns of change events are called in SQL.
struct EventNames {
  EventNames(const incremental::ChangePlan& plan, const incremental::EventLayout& layout);

  Texts keys;
  Texts values;
  /// The columns of the layout: the keys, `sequence`, `op`, `seen`, any `listed`, and the values.
  Schema staged;
  Schema kept;
};

/// `events` have the staged columns, and distinct sequences within a key. The result adds:
///
///   is_kept             whether the event can still matter
///   is_row              whether it is the last of a row of the target, which is then:
///   row0, row1, ...     that row's values,
///   starts, ends        and with history its span
std::string KeyVersions(const std::string& events, const incremental::ChangePlan& plan,
                        const EventNames& names);

/// Equal only for equal values of `type`, NULLs included.
std::string EqualSql(const std::string& left, const std::string& right, const DataType& type);

}  // namespace headrace::spark
