#include "formats/json/index.h"
#include "formats/json/reprint.h"
#include "functions/binding/constant_arguments.h"
#include "functions/binding/function.h"
#include "functions/binding/reuse.h"
#include "functions/semistructured/path.h"

namespace headrace::functions {
namespace {

using enum TypeId;
using formats::JsonCursor;
using Steps = std::span<const PathStep>;

Pooled<formats::JsonIndex> Indexes() {
  return Pooled<formats::JsonIndex>([] {
    return std::make_unique<formats::JsonIndex>(
        formats::JsonDialect{.non_numeric_numbers = false, .control_characters = true});
  });
}

/// How a match is written: a string bare, in quotes, or with arrays spread into their elements.
enum class Style { kBare, kQuoted, kSpread };

bool StartsWithEvery(Steps steps) {
  return !steps.empty() && steps[0].kind == PathStep::Kind::kEveryElement;
}

void Separate(std::string& out) {
  if (!out.empty() && out.back() != '[') out += ',';
}

/// Each of these takes the value at `in`, appends what the steps find, and says if they found any.
bool Follow(JsonCursor& in, Steps steps, Style style, std::string& out);

int FollowEach(JsonCursor& in, Steps steps, Style style, std::string& out) {
  int found = 0;
  in.ForEach([&] { return found += Follow(in, steps, style, out), true; });
  return found;
}

bool FollowEvery(JsonCursor& in, Steps rest, Style style, std::string& out) {
  const bool twice = StartsWithEvery(rest);
  std::string items;
  const int found =
      FollowEach(in, rest.subspan(twice),
                 twice || style == Style::kSpread ? Style::kSpread : Style::kQuoted, items);
  const bool bracketed = twice || style == Style::kQuoted || found > 1;
  if (bracketed || found > 0) Separate(out);
  if (bracketed || found > 0) out += bracketed ? "[" + items + "]" : items;
  return found > 0;
}

bool Follow(JsonCursor& in, Steps steps, Style style, std::string& out) {
  if (steps.empty()) {
    if (style == Style::kSpread && in.Peek() == '[') return FollowEach(in, steps, style, out) > 0;
    Separate(out);
    style == Style::kBare&& in.Peek() == '"' ? void(out += in.TakeScalar().text)
                                             : AppendCompact(in, out);
    return true;
  }
  const PathStep& step = steps[0];
  const Steps rest = steps.subspan(1);
  const bool named = step.kind == PathStep::Kind::kName;
  if (in.Peek() != (named ? '{' : '[')) return in.Skip(), false;
  if (StartsWithEvery(steps)) return FollowEvery(in, rest, style, out);
  if (StartsWithEvery(rest) && (!named || step.ignores_case)) style = Style::kQuoted;
  bool found = false;
  size_t index = 0;
  in.ForEach([&] {
    const Text name = named ? in.TakeName().text : "";
    const bool wanted = !named              ? index++ == step.index
                        : step.ignores_case ? EqualsIgnoreCase(name, step.name)
                                            : name == step.name;
    if (found || !wanted || (named && in.Peek() == 'n')) return in.Skip();
    found = Follow(in, rest, style, out);
    return true;
  });
  return found;
}

std::optional<Text> Find(formats::JsonIndex& index, Text json, Steps steps, std::string& out) {
  std::optional<JsonCursor> in = index.Checked(json);
  if (!in || !Follow(*in, steps, Style::kBare, out)) return std::nullopt;
  return out;
}

ExprPtr GetObject(Call& call) {
  const auto parse = [](Text text) { return ParsePath(text, PathSyntax::kJson); };
  return call.Map([index = Indexes(), paths = Compiled(call, 1, +parse)](Row& row, Text json,
                                                                         Text text) mutable {
    const std::optional<Path>& path = paths.Of(text);
    return path ? Find(*index, json, *path, row.Buffer()) : std::nullopt;
  });
}

ExprPtr Colon(Call& call) {
  const std::string text = TextArgument(call, 1);
  const std::optional<Path> path = ParsePath(text, PathSyntax::kColon);
  if (!path) throw Error("PARSE_SYNTAX_ERROR", "`{}` is not a path", text);
  return call.Map([index = Indexes(), steps = *path](Row& row, Text json) mutable {
    return Find(*index, json, steps, row.Buffer());
  });
}

ExprPtr Tuple(Call& call) {
  Schema columns;
  for (size_t i = 1; i < call.args.size(); ++i)
    columns.push_back({fmt::format("c{}", i - 1), kString});
  call.generated = {columns, true};
  return call.Map(
      DataType::Array(DataType::Struct(columns), false), [index = Indexes()](Row& row) mutable {
        const Slot out = ListWriter(row.out).Add();
        const auto object = row.arg(0).null() ? std::nullopt : index->Checked(row.arg(0).text());
        for (size_t i = 1; i < row.args.size(); ++i) {
          bool found = false;
          if (object && !row.arg(i).null()) {
            JsonCursor in = *object;
            const PathStep step{.name = std::string(row.arg(i).text())};
            found = Follow(in, {&step, 1}, Style::kBare, row.Buffer());
          }
          found ? out.field(i - 1).Set(row.buffer) : out.field(i - 1).SetNull();
        }
      });
}

ExprPtr ArrayLength(Call& call) {
  return call.Map([index = Indexes()](Text json) mutable -> std::optional<int64_t> {
    std::optional<JsonCursor> in = index->Checked(json);
    if (!in || in->Peek() != '[') return std::nullopt;
    int64_t count = 0;
    in->ForEach([&] { return ++count, in->Skip(); });
    return count;
  });
}

ExprPtr ObjectKeys(Call& call) {
  return call.Map([index = Indexes()](Row& row, Text json) mutable {
    std::optional<JsonCursor> in = index->Checked(json);
    if (!in || in->Peek() != '{') return row.out.SetNull();
    ListWriter out(row.out);
    in->ForEach([&] { return out.Add().Set(in->TakeName().text), in->Skip(); });
  });
}

constexpr Function kFunctions[] = {
    {"get_json_object(json STRING!, path STRING!) -> STRING",
     "What a path such as `$.a[0]` finds, as text.", GetObject},
    {"json_path(json STRING!, path STRING) -> STRING", "", Colon},
    {"json_array_length(json STRING!) -> INT", "The number of elements in a JSON array.",
     ArrayLength},
    {"json_object_keys(json STRING!) -> STRINGS?", "The names in a JSON object.", ObjectKeys},
};

constexpr Function kTableFunctions[] = {
    {"json_tuple(json STRING!, names STRING!...)",
     "One row with those members of a JSON object, as text.", Tuple},
};

}  // namespace

extern constexpr FunctionGroup kJsonPaths = {"JSON and CSV", kFunctions};
extern constexpr FunctionGroup kJsonTuples = {"Generators", kTableFunctions,
                                              FunctionKind::kGenerator};

}  // namespace headrace::functions
