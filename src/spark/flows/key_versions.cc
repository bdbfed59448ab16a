#include "spark/flows/key_versions.h"

#include "base/vectors.h"
#include "functions/coercion.h"
#include "incremental/changes/plans.h"

namespace headrace::spark {
namespace {

/// A run is a delete and the upserts after it. Within it, an event inherits from those before.
class Inheritance {
 public:
  explicit Inheritance(const Texts& keys) : run_(fmt::format("PARTITION BY {}, run", List(keys))) {}

  /// The last `value` that is not NULL; for a struct, field by field.
  std::string Filled(const std::string& value, const DataType& type) {
    const std::string last = Last(value);
    if (!type.Is(TypeId::kStruct)) return last;
    Texts fields;
    for (const Field& field : type.fields())
      fields.push_back(StringSql(field.name) + ", " +
                       Filled(value + "." + NameSql(field.name), field.type));
    return fmt::format("IF({} IS NULL, NULL, named_struct({}))", last, List(fields));
  }

  /// The last `value` of an event that lists `name`, or that has no list.
  std::string Listed(const std::string& value, const std::string& name) {
    return Last(fmt::format("IF(listed IS NULL OR exists(listed, name -> lower(name) = lower({})), "
                            "named_struct('v', {}), NULL)",
                            StringSql(name), value)) +
           ".v";
  }

  /// Each holds for an event that gives something which no later one of its run does.
  Texts gives;

 private:
  std::string Last(const std::string& value) {
    const std::string given = fmt::format("IF(op = 0, {}, NULL)", value);
    gives.push_back(
        fmt::format("{0} IS NOT NULL AND count({0}) OVER ({1} ORDER BY sequence DESC "
                    "ROWS UNBOUNDED PRECEDING) = 1",
                    given, run_));
    return fmt::format("(last({}, true) OVER ({} ORDER BY sequence ROWS UNBOUNDED PRECEDING))",
                       given, run_);
  }

  std::string run_;
};

}  // namespace

EventNames::EventNames(const incremental::ChangePlan& plan, const incremental::EventLayout& layout)
    : keys(Numbered("key", layout.key_count)),
      values(Numbered("value", plan.payload.size())),
      staged(layout.staged) {
  for (size_t i = 0; i < values.size(); ++i) staged[layout.payload + i].name = values[i];
  kept.assign(staged.begin(), staged.begin() + std::ssize(layout.kept));
}

std::string EqualSql(const std::string& left, const std::string& right, const DataType& type) {
  return functions::IsOrderable(type) ? left + " <=> " + right
                                      : Fingerprint({left}) + " = " + Fingerprint({right});
}

std::string KeyVersions(const std::string& events, const incremental::ChangePlan& plan,
                        const EventNames& names) {
  const incremental::ChangeRules& rules = plan.rules;
  const std::string key = "PARTITION BY " + List(names.keys), ordered = key + " ORDER BY sequence";
  const std::string runs = Extended(
      events, {fmt::format("count_if(op <> 0) OVER ({} ROWS UNBOUNDED PRECEDING) AS run", ordered),
               fmt::format("count_if(op <> 0) OVER ({}) AS last_run", key),
               fmt::format("lead(sequence) OVER ({}) AS ends", ordered)});
  Inheritance inheritance(names.keys);
  Texts values = names.values;
  const Texts row = Numbered("row", values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    if (rules.is_key[i]) continue;
    if (rules.ignores_null[i]) values[i] = inheritance.Filled(values[i], plan.payload[i].type);
    if (rules.lists_columns) values[i] = inheritance.Listed(values[i], plan.payload[i].name);
  }
  const Texts filled = Aliased(values, row);
  if (!rules.history) {
    // The delete that starts the last run keeps late events from before it out of the row.
    const std::string matters =
        rules.NeedsValues() ? AnySql(Concat(inheritance.gives, {"op <> 0"})) : "false";
    return Extended(
        runs,
        Concat(filled, {fmt::format("ends IS NULL OR (run = last_run AND {}) AS is_kept", matters),
                        "ends IS NULL AND op = 0 AS is_row", "NULL AS starts"}));
  }

  Texts same = {fmt::format("op = 0 AND lag(op) OVER ({}) <=> 0", ordered)};
  for (size_t i = 0; i < row.size(); ++i) {
    if (rules.tracked[i])
      same.push_back(EqualSql(row[i], fmt::format("lag({}) OVER ({})", row[i], ordered),
                              plan.payload[i].type));
  }
  const std::string marked =
      Extended(Extended(runs, filled), {fmt::format("({}) AS goes_on", JoinText(same, " AND "))});
  return Extended(
      marked,
      {"true AS is_kept",
       fmt::format("op = 0 AND NOT lead(goes_on, 1, false) OVER ({}) AS is_row", ordered),
       fmt::format(
           "last(IF(goes_on, NULL, sequence), true) OVER ({} ROWS UNBOUNDED PRECEDING) AS starts",
           ordered)});
}

}  // namespace headrace::spark
