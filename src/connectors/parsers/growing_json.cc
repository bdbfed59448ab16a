#include <algorithm>

#include "connectors/files/schema_changes.h"
#include "connectors/files/schema_history.h"
#include "connectors/files/source_options.h"
#include "connectors/parsers/parsers.h"
#include "formats/inferred_types.h"
#include "formats/json/growing_decoder.h"
#include "functions/binding/reuse.h"

namespace headrace::connectors {
namespace {

using formats::GrowingJsonDecoder;

// What a stored schema has for its format.
constexpr const char* kObjects = "json objects";
constexpr const char* kArrays = "json arrays";
/// The comment of the last field until there is a stored schema. Tables keep comments.
constexpr const char* kNotInferred = R"("The fields are not inferred yet.")";

class Grower {
 public:
  Grower(const Options& options, const ParserContext& context)
      : files_(context.files),
        options_(options),
        dialect_(context.settings.dialect),
        key_(*options.Get("schemaLocationKey")),
        home_(context.find_home(key_)),
        stored_(home_.folder.empty() ? std::nullopt : LoadSchema(files_, home_.folder)),
        evolution_(EvolutionNamed(options.Text("schemaEvolutionMode", "addNewColumns"))),
        shape_(ShapeOf(stored_.value_or(FileSchema{.format = HintsArrays() ? kArrays : kObjects}))),
        decoders_([shape = shape_, options = ForEvolution(options, evolution_),
                   settings = context.settings] {
          return std::make_unique<GrowingJsonDecoder>(shape, options, settings);
        }) {
    *functions::Pooled(decoders_);  // Refuses a bad hint or option now.
    if (stored_) CheckOptions();
  }

  DataType Type() const {
    Schema fields = shape_.fields;
    if (shape_.rescues) fields.push_back({RescuedColumn(), TypeId::kString});
    if (!stored_) fields.back().metadata["comment"] = kNotInferred;
    return DataType::Struct(std::move(fields));
  }

  void Decode(const kernel::ColumnView& texts, size_t rows, kernel::ColumnWriter& out) const {
    functions::Pooled decoder(decoders_);
    if (stored_ && !has_noted_options_.exchange(true))
      AddShapingOptions(files_, home_.folder, Shaping());
    if (!stored_) Grow(*decoder, texts, rows);
    if (stored_ && evolution_ == Evolution::kAddNewColumnsWithTypeWidening)
      Widen(*decoder, texts, rows);
    GrowingJsonDecoder::Met met;
    for (size_t row = 0; row < rows; ++row) {
      texts.IsNull(row) ? out.SetNull(row)
                        : decoder->Decode(texts.Get<std::string_view>(row), out, row, met);
    }
    const bool minds_new = evolution_ != Evolution::kRescue && evolution_ != Evolution::kNone;
    if (stored_ && (met.unknown || met.incompatibility) &&
        ((met.unknown && minds_new) || IsLearning())) {
      Grow(*decoder, texts, rows);
    }
  }

 private:
  /// The options that decide which types are inferred, where they are not at their defaults.
  Options Shaping() const {
    Options shaping;
    for (const char* key :
         {"dropFieldIfAllNull", "inferTimestamp", "prefersDecimal", "primitivesAsString"}) {
      if (options_.Bool(key, false)) shaping.Set(key, "true");
    }
    return shaping;
  }

  /// The texts that the schema came from are not at hand, so any change counts.
  void CheckOptions() const {
    const std::vector<Options> fitting = LoadShapingOptions(files_, home_.folder);
    if (fitting.empty() || std::ranges::count(fitting, Shaping()) > 0) return;
    throw Error(kStoredSchemaDiffers,
                "the stored schema for '{}' was inferred before the change of {}", key_,
                ChangedOptions(fitting.back(), Shaping()));
  }

  std::string RescuedColumn() const { return options_.Text("rescuedDataColumn", "_rescued_data"); }
  bool HintsArrays() const {
    const std::string hints = options_.Text("schemaHints", "");
    return Trim(hints).starts_with("element.") || Trim(hints).starts_with("element ");
  }

  GrowingJsonDecoder::Shape ShapeOf(const FileSchema& schema) const {
    const std::string hints = options_.Text("schemaHints", "");
    GrowingJsonDecoder::Shape shape{
        .is_array = schema.format == kArrays,
        .rescues = evolution_ != Evolution::kNone || options_.Has("rescuedDataColumn")};
    // An array's one field is `element`, so its hints apply as a struct's do.
    shape.fields = ApplyHints(schema.data, hints, dialect_);
    shape.hinted = ApplyHints({}, hints, dialect_);
    for (Schema* fields : {&shape.fields, &shape.hinted}) {
      if (shape.is_array && !fields->empty())
        *fields = {{"value", DataType::Array(fields->at(0).type)}};
    }
    const auto corrupt = options_.Get("columnNameOfCorruptRecord");
    if (corrupt && !FindField(shape.fields, *corrupt))
      shape.fields.push_back({*corrupt, TypeId::kString});
    shape.rescues |= shape.fields.empty();
    std::erase_if(shape.fields, [&](const Field& field) {
      return shape.rescues && EqualsIgnoreCase(field.name, RescuedColumn());
    });
    return shape;
  }

  /// The schema is that of the whole first batch, which comes here a part at a time.
  bool IsLearning() const {
    if (!has_committed_ && home_.has_committed()) has_committed_ = true;
    return !has_committed_;
  }

  /// Stores wider types and throws, if the numbers in the texts call for them. This looks ahead of
  /// the decoding, which would round a decimal to its field's scale.
  void Widen(GrowingJsonDecoder& decoder, const kernel::ColumnView& texts, size_t rows) const {
    FileSchema wider = *stored_;
    const DataType found = decoder.Infer(texts, rows, shape_.is_array, /*only_numbers=*/true);
    wider.data = WidenTypes(wider.data, found.fields(), /*widens_dates=*/false);
    const std::vector<std::string> changes = TypeChanges(shape_.fields, ShapeOf(wider).fields);
    if (changes.empty()) return;
    ++wider.number;
    StoreSchema(files_, home_.folder, wider);
    throw Error(kSchemaEvolved, "the JSON of '{}' has wider types: {}", key_, NameSome(changes));
  }

  /// Stores what the texts add to the schema, and throws; or returns if they add nothing.
  void Grow(GrowingJsonDecoder& decoder, const kernel::ColumnView& texts, size_t rows) const {
    if (home_.folder.empty()) return;
    DataType found = decoder.Infer(texts, rows, shape_.is_array);
    if (!stored_ && found.Is(TypeId::kVoid)) found = decoder.Infer(texts, rows, true);
    if (found.Is(TypeId::kVoid)) return;
    FileSchema wider{0, found.Is(TypeId::kArray) ? kArrays : kObjects, found.fields()};
    const bool learns = !stored_ || IsLearning();
    if (stored_) {
      const DataType known = DataType::Struct(stored_->data);
      wider.number = stored_->number + 1;
      wider.data =
          learns
              ? formats::MergeCaseVariants(formats::CommonType(known, DataType::Struct(wider.data)))
                    .fields()
              : AddNewFields(known.fields(), wider.data);
      if (ShapeOf(wider).fields == shape_.fields) return;
    }
    const std::vector<std::string> names = NewFieldNames(shape_.fields, ShapeOf(wider).fields);
    const std::string message =
        names.empty() ? fmt::format("from_json has inferred the types for '{}'", key_)
                      : fmt::format("the JSON of '{}' has new fields: {}", key_, NameSome(names));
    if (!learns && evolution_ == Evolution::kFailOnNewColumns) {
      throw Error(kNewColumnsRefused, "{}", message)
          .Hint("add them to `schemaHints`, or choose another `schemaEvolutionMode`");
    }
    // Should another schema have taken the number, the restart finds that one.
    StoreSchema(files_, home_.folder, wider);
    throw Error(kSchemaEvolved, "{}", message);
  }

  storage::FileSystem& files_;
  Options options_;
  Dialect dialect_;
  std::string key_;
  SchemaHome home_;
  std::optional<FileSchema> stored_;
  Evolution evolution_;
  GrowingJsonDecoder::Shape shape_;
  functions::Pooled<GrowingJsonDecoder> decoders_;
  mutable std::atomic<bool> has_committed_ = false;
  mutable std::atomic<bool> has_noted_options_ = false;
};

}  // namespace

kernel::ExprPtr GrowingJson(const kernel::ExprPtr& text, const Options& options,
                            const ParserContext& context) {
  const auto grower = std::make_shared<const Grower>(options, context);
  kernel::CallKey key{"from_json", {context.settings.zone.name()}};
  for (const auto& [option, value] : options)
    key.parameters.push_back(fmt::format("{}={}", option, value));
  const auto body = [grower](std::span<const kernel::ColumnView> args, size_t rows,
                             kernel::ColumnWriter& out) { grower->Decode(args[0], rows, out); };
  return kernel::MakeCall(std::move(key), body, grower->Type(), true, {text});
}

bool AwaitsInference(const Schema& schema) {
  return std::ranges::any_of(schema, [](const Field& field) {
    const auto comment = field.metadata.find("comment");
    return (comment != field.metadata.end() && comment->second == kNotInferred) ||
           AwaitsInference(field.type.fields());
  });
}

}  // namespace headrace::connectors
