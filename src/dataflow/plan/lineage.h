#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "kernel/rel.h"

namespace headrace::dataflow {

/// What is known of the columns of a streaming plan, noted from the sources up. As in Spark, a
/// column stays an event time while it is only passed on, renamed, or put in a window.
class Lineage {
 public:
  /// Unless it `numbers_streams`, columns of one name in two streams have one formula.
  void NoteScan(const kernel::Rel& scan, bool numbers_streams = true);
  void Note(const kernel::Column& column, const kernel::Expr& value);
  /// Of `columns`, only `time` is an event time from here on.
  void NoteWatermark(std::span<const kernel::Column> columns, kernel::ColumnId time,
                     int64_t delay_micros);

  /// The delay of its watermark, if `value` is an event time.
  std::optional<int64_t> DelayOf(const kernel::Expr& value) const;
  bool IsSession(const kernel::Expr& value) const;
  /// The one of `values` that is an event time, or null. Throws if there are more.
  kernel::ExprPtr EventTimeAmong(std::span<const kernel::ExprPtr> values) const;

  /// "sum(cents) BIGINT": the source columns, windows and aggregates that `values` come from, and
  /// their types. Stored state is matched by this text, so it leaves out what may change freely.
  std::string Describe(std::span<const kernel::ExprPtr> values) const;
  /// The greatest n among the CHAR(n) source columns that `value` comes from, or -1.
  int64_t CharLengthOf(const kernel::Expr& value) const { return FactsOf(value).char_length; }
  /// A digest of how `value` is computed, which tells apart those of one description.
  std::string FormulaOf(const kernel::Expr& value) const;

 private:
  struct Facts {
    std::set<std::string> origins;
    std::optional<int64_t> delay_micros;
    bool is_session = false;
    int64_t char_length = -1;
  };

  Facts FactsOf(const kernel::Expr& value) const;

  std::map<kernel::ColumnId, Facts> facts_;
  std::map<kernel::ColumnId, std::string> formulas_;
  int streams_ = 0;
};

/// The instant that an event time stands for: itself, or a window's end. Null for null.
kernel::ExprPtr InstantOf(const kernel::ExprPtr& event_time);

/// Sixteen characters that stand for `text`, in any process.
std::string Digest(std::string_view text);

/// "1 minutes 30 seconds".
std::string DurationText(int64_t micros);

}  // namespace headrace::dataflow
