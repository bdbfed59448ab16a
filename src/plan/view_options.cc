#include "plan/view_options.h"

#include "base/key_table.h"

namespace headrace::plan {
namespace {

/// Those of streams that reach a view's tables.
constexpr KeyRule kHandedDown[] = {Honoured("ignoreDeletes"),      Honoured("maxBytesPerTrigger"),
                                   Honoured("maxFilesPerTrigger"), Honoured("skipChangeCommits"),
                                   Honoured("startingTimestamp"),  Honoured("startingVersion"),
                                   Honoured("withEventTimeOrder")};

/// Delta passes over these too.
constexpr KeyRule kUnused[] = {Harmless("header"), Harmless("inferSchema"), Harmless("mergeSchema"),
                               Refused("readChangeData", "false"),
                               Refused("readChangeFeed", "false")};
constexpr KeyRule kUnusedInBatch[] = {Harmless("ignoreChanges"), Harmless("ignoreDeletes"),
                                      Harmless("max*PerTrigger"), Harmless("skipChangeCommits")};

/// The options of `request` that its view's tables are to get. Throws for the rest, unless they
/// change nothing.
Options HandedDown(const TableRequest& request, bool reaches_tables) {
  using Rules = std::span<const KeyRule>;
  if (request.options.empty()) return {};
  const std::string name = sql::FormatName(request.name);
  if (request.options.Has("versionAsOf") || request.options.Has("timestampAsOf"))
    throw Error("UNSUPPORTED_FEATURE.TIME_TRAVEL", "{} is no table, and has no versions", name);
  const Rules more = !request.streaming ? Rules(kUnusedInBatch)
                     : reaches_tables   ? Rules(kHandedDown)
                                        : Rules();
  const KeyTable known("option", {kUnused, more}, UnknownKey::kPass);
  Options taken;
  for (const auto& [key, value] : request.options) {
    const KeyRule* rule = known.Find(key);
    if (!rule ||
        (rule->support == KeyRule::Support::kRefused && !EqualsIgnoreCase(value, rule->values))) {
      throw Error(request.streaming ? "UNSUPPORTED_STREAMING_OPTIONS_FOR_VIEW.UNSUPPORTED_OPTION"
                                    : "UNSUPPORTED_FEATURE.OPTION_FOR_VIEW",
                  "{} is no table, and does not take the option `{}`", name, Excerpt(key))
          .Hint("give the option where the table itself is read");
    }
    if (rule->support == KeyRule::Support::kHonoured) taken.Set(key, value);
  }
  return taken;
}

}  // namespace

void CheckOptionsOfFixedQuery(const TableRequest& request) {
  HandedDown(request, /*reaches_tables=*/false);
}

ViewOptions::ViewOptions(const TableRequest& view)
    : view_(sql::FormatName(view.name)), options_(HandedDown(view, /*reaches_tables=*/true)) {}

void ViewOptions::AddTo(TableRequest& table) {
  ++tables_;
  for (const char* key : {"startingVersion", "withEventTimeOrder"}) {
    if (tables_ > 1 && options_.Has(key)) throw Refusal(key, "reads more than one table");
  }
  for (const auto& [key, value] : options_) {
    if (!EqualsIgnoreCase(table.options.Text(key, value), value))
      throw Refusal(key, "gives it another value");
    table.options.Set(key, value);
  }
}

void ViewOptions::RefuseFor(const std::string& function) const {
  if (!options_.empty()) throw Refusal(options_.begin()->first, "reads " + function);
}

Error ViewOptions::Refusal(const std::string& option, const std::string& reason) const {
  return Error("UNSUPPORTED_STREAMING_OPTIONS_FOR_VIEW.UNSUPPORTED_OPTION",
               "the view {} does not take the option `{}`, as it {}", view_, option, reason);
}

}  // namespace headrace::plan
