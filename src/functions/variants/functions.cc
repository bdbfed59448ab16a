#include <algorithm>

#include "formats/json/index.h"
#include "formats/json/variant.h"
#include "functions/binding/constant_arguments.h"
#include "functions/binding/function.h"
#include "functions/binding/reuse.h"
#include "functions/cast.h"
#include "functions/casts/variant.h"
#include "functions/semistructured/path.h"
#include "sql/parser.h"

namespace headrace::functions {
namespace {

using enum TypeId;

ExprPtr Parse(Call& call) {
  const Pooled<formats::JsonIndex> indexes([] {
    return std::make_unique<formats::JsonIndex>(
        formats::JsonDialect{.single_quotes = false, .non_numeric_numbers = false});
  });
  return call.Map([index = indexes](Row& row, Text json) mutable -> std::optional<std::string> {
    std::optional<formats::JsonCursor> cursor = index->Checked(json);
    if (auto variant = cursor ? formats::TakeVariant(*cursor) : std::nullopt) return variant;
    return row.Fail("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", "{}: {}",
                    cursor ? "an object has a name twice" : "this is not JSON", Excerpt(json));
  });
}

template <PathSyntax syntax>
Path CompilePath(Text text) {
  const std::optional<Path> path = ParsePath(text, syntax);
  const auto is_dotted = [](const PathStep& step) {
    return step.ignores_case && step.name.find('.') != std::string::npos;
  };
  // Spark splits such a name at its dots, and Databricks does not.
  if (path && std::ranges::any_of(*path, is_dotted)) {
    throw Unsupported(fmt::format("a name with a dot in backquotes, in the path {}", Excerpt(text)))
        .Hint("write it as ['a.b']");
  }
  if (path && std::ranges::count(*path, PathStep::Kind::kEveryElement, &PathStep::kind) == 0)
    return *path;
  throw Error("INVALID_VARIANT_GET_PATH", "`{}` is not a path into a variant", Excerpt(text));
}

std::optional<VariantView> Step(const VariantView& value, const PathStep& step) {
  if (step.kind == PathStep::Kind::kName)
    return value.kind() == kStruct ? value.Find(step.name) : std::nullopt;
  if (value.kind() == kArray && step.index < value.size()) return value.at(step.index);
  return std::nullopt;
}

template <PathSyntax syntax>
ExprPtr Get(Call& call) {
  const DataType type =
      call.args.size() > 2
          ? AsNullable(sql::ParseDataType(TextArgument(call, 2), call.settings.dialect))
          : kVariant;
  if (!CanCast(kVariant, type, CastMode::kExplicit, call.settings)) {
    throw call.Mismatch("CAST_WITHOUT_SUGGESTION", "a variant cannot be read as " + type.ToSql());
  }
  call.text = call.Print(call.name, 2);
  call.always_nullable = true;
  const CastRules rules{.throws = !call.name.starts_with("try"), .zone = call.settings.zone};
  return call.Map(type, [paths = Compiled(call, 1, CompilePath<syntax>), rules](
                            Row& row, Text variant, Text path) mutable {
    std::optional<VariantView> value = VariantView(variant);
    for (const PathStep& step : paths.Of(path)) {
      if (value) value = Step(*value, step);
    }
    value ? CastFromVariant(*value, row.out, rules) : row.out.SetNull();
  });
}

ExprPtr ToObject(Call& call) {
  if (!call.type(0).IsNested() ||
      !CanCast(kVariant, call.type(0), CastMode::kExplicit, call.settings)) {
    throw call.Mismatch("CAST_WITHOUT_SUGGESTION",
                        call.type(0).ToSql() + " cannot be a variant object");
  }
  return call.Map(ToVariant);
}

bool IsValid(Row& row, Text variant) {
  try {
    AppendVariantJson(VariantView(variant), {}, row.Buffer());
    return true;
  } catch (const Error& error) {
    if (error.Is("MALFORMED_VARIANT")) return false;
    throw;
  }
}

ExprPtr Explode(Call& call) {
  const bool outer = call.name.ends_with("_outer");
  const Schema columns = {{"pos", kInt, outer}, {"key", kString}, {"value", kVariant, outer}};
  call.generated = {columns, true, outer};
  return call.Map(DataType::Array(DataType::Struct(columns), false), [](Row& row, Text variant) {
    const VariantView value(variant);
    ListWriter out(row.out);
    for (size_t i = 0; value.kind() >= kArray && i < value.size(); ++i) {
      const Slot element = out.Add();
      element.field(0).Set(i);
      value.kind() == kStruct ? element.field(1).Set(value.name(i)) : element.field(1).SetNull();
      CastFromVariant(value.at(i), element.field(2), {});
    }
  });
}

constexpr Function kFunctions[] = {
    {"parse_json(json STRING!) -> VARIANT", "JSON text as a variant.", Strict<Parse>},
    {"try_parse_json(json STRING!) -> VARIANT", "The same, but NULL for bad text.", Lenient<Parse>},
    {"to_variant_object(value ANY) -> VARIANT", "A struct, a map or an array as a variant.",
     ToObject},
    {"variant_get(v VARIANT, path STRING!, [type STRING!])",
     "What a path such as `$.a[0]` finds, cast to the type.", Get<PathSyntax::kVariant>},
    {"try_variant_get(v VARIANT, path STRING!, [type STRING!])",
     "The same, but NULL if the cast fails.", Get<PathSyntax::kVariant>},
    {"json_path(v VARIANT, path STRING)", "", Get<PathSyntax::kColon>},
    {"is_variant_null(v VARIANT) -> BOOLEAN", "Whether it is JSON's null; false for NULL.",
     [](Call& call) {
       return WithNullable(call.Map([](std::optional<Text> variant) {
         return variant && VariantView(*variant).kind() == kVoid;
       }),
                           false);
     }},
    {"is_valid_variant(v VARIANT) -> BOOLEAN", "Whether its bytes are well formed.", Rows<IsValid>},
};

constexpr Function kTableFunctions[] = {
    {"variant_explode variant_explode_outer(input VARIANT)", "A row for each member or element.",
     Explode},
};

}  // namespace

extern constexpr FunctionGroup kVariants = {"Variants", kFunctions};
extern constexpr FunctionGroup kVariantRows = {"Generators", kTableFunctions,
                                               FunctionKind::kGenerator};

}  // namespace headrace::functions
