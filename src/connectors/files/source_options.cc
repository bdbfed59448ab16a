#include "connectors/files/source_options.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "formats/read_options.h"
#include "sql/parser.h"
#include "types/datetime_text.h"
#include "types/schema_json.h"

namespace headrace::connectors {
namespace {

using Reader = FileSourceSpec::Reader;
using Names = std::vector<std::string>;

constexpr std::string_view kPrefix = "cloudFiles.";

const Names kSourceOptions = {"allowOverwrites",
                              "cleanSource",
                              "fileNamePattern",
                              "format",
                              "ignoreCorruptFiles",
                              "ignoreMissingFiles",
                              "includeExistingFiles",
                              "inferColumnTypes",
                              "inferSchema",
                              "maxBytesPerTrigger",
                              "maxFilesPerTrigger",
                              "mergeSchema",
                              "modifiedAfter",
                              "modifiedBefore",
                              "partitionColumns",
                              "pathGlobFilter",
                              "recursiveFileLookup",
                              "rescuedDataColumn",
                              "schema",
                              "schemaEvolutionMode",
                              "schemaHints",
                              "timeZone",
                              "useStrictGlobber"};

/// These say how a cloud finds files, or how to save work; the rows are the same without them.
const Names kUnusedOptions = {"awsAccessKey",
                              "awsSecretKey",
                              "backfillInterval",
                              "checkpointLocation",
                              "client",
                              "clientEmail",
                              "clientId",
                              "clientSecret",
                              "columnPruning",
                              "compression",
                              "connectionString",
                              "fetchParallelism",
                              "maxFileAge",
                              "pathRewrites",
                              "privateKey",
                              "privateKeyId",
                              "projectId",
                              "queueName",
                              "queueUrl",
                              "region",
                              "resourceGroup",
                              "resourceTag",
                              "roleArn",
                              "roleExternalId",
                              "roleSessionName",
                              "samplingRatio",
                              "schemaLocation",
                              "databricks.serviceCredential",
                              "stsEndpoint",
                              "subscription",
                              "subscriptionId",
                              "tenantId",
                              "useIncrementalListing",
                              "useManagedFileEvents",
                              "useNotifications",
                              "validateOptions"};

const Names kRefusedOptions = {"badRecordsPath", "basePath", "latestFirst"};

bool Has(const Names& names, std::string_view name) {
  return std::ranges::any_of(names,
                             [&](const auto& other) { return EqualsIgnoreCase(name, other); });
}

/// Spark passes over the options of other formats, and programs that serve several rely on it.
bool IsOfSomeFormat(std::string_view name) {
  return std::ranges::any_of(formats::FormatKinds(),
                             [&](const auto& kind) { return Has(kind.options, name); });
}

Options WithoutPrefix(const Options& given) {
  Options options;
  for (const auto& [key, value] : given) {
    const bool prefixed =
        EqualsIgnoreCase(std::string_view(key).substr(0, kPrefix.size()), kPrefix);
    options.Set(key.substr(prefixed ? kPrefix.size() : 0), value);
  }
  return options;
}

std::optional<Schema> SchemaOf(const Options& options, const Dialect& dialect) {
  const auto text = options.Get("schema");
  if (!text) return std::nullopt;
  Schema schema =
      Trim(*text).starts_with('{') ? SchemaFromJson(*text) : sql::ParseSchema(*text, dialect);
  std::set<std::string_view, LessIgnoreCase> names;
  for (const Field& field : schema) {
    if (!names.insert(field.name).second) {
      throw Error("COLUMN_ALREADY_EXISTS", "`schema` names `{}` twice", field.name);
    }
  }
  return AsNullable(DataType::Struct(std::move(schema))).fields();
}

bool InfersTypes(const Options& options, Reader reader) {
  if (reader == Reader::kCloudFiles) return options.Bool("inferColumnTypes", false);
  if (reader == Reader::kSpark && !EqualsIgnoreCase(options.Text("format", ""), "csv")) return true;
  return options.Bool("inferColumnTypes", options.Bool("inferSchema", reader != Reader::kSpark));
}

Evolution EvolutionOf(const Options& options, const FileSourceSpec& spec) {
  const bool fixed = options.Has("schema") || spec.reader == Reader::kSpark;
  const std::string mode = options.Text("schemaEvolutionMode", fixed ? "none" : "addNewColumns");
  const Evolution evolution = EvolutionNamed(mode);
  if (evolution < Evolution::kRescue && options.Has("schema") && spec.streaming) {
    throw Error("CF_ADD_NEW_NOT_SUPPORTED", "{} cannot change a given `schema`", mode)
        .Hint("give the columns as `schemaHints` instead");
  }
  return evolution;
}

std::optional<Names> PartitionColumnsOf(const Options& options) {
  const auto text = options.Get("partitionColumns");
  if (!text) return std::nullopt;
  Names names;
  for (const std::string& name : SplitText(*text, ',')) {
    if (!Trim(name).empty()) names.emplace_back(Trim(name));
  }
  return names;
}

int64_t TimeOf(const Options& options, std::string_view key, const TimeZone& zone,
               int64_t fallback) {
  const auto text = options.Get(key);
  if (!text) return fallback;
  if (const auto micros = ParseTimestamp(*text, zone)) return *micros;
  throw Error("INVALID_OPTION_VALUE", "`{}` must be a time such as 2024-01-31T13:00:00, not '{}'",
              key, *text);
}

ListingOptions ListingOf(const Options& options, const FileSourceSpec& spec) {
  const TimeZone zone = formats::ZoneOf(options, spec.settings.zone);
  return {.name_glob =
              options.Get(options.Has("pathGlobFilter") ? "pathGlobFilter" : "fileNamePattern"),
          .modified_after_micros = TimeOf(options, "modifiedAfter", zone, INT64_MIN),
          .modified_before_micros = TimeOf(options, "modifiedBefore", zone, INT64_MAX),
          .strict_glob = options.Bool("useStrictGlobber", spec.reader != Reader::kCloudFiles),
          .recursive = spec.reader != Reader::kSpark || options.Bool("recursiveFileLookup", false)};
}

int64_t Positive(std::string_view key, int64_t value) {
  if (value <= 0) throw Error("INVALID_OPTION_VALUE", "`{}` must be more than 0", key);
  return value;
}

}  // namespace

Evolution EvolutionNamed(std::string_view mode) {
  const Names names = {"addNewColumns", "addNewColumnsWithTypeWidening", "rescue",
                       "failOnNewColumns", "none"};
  for (size_t i = 0; i < names.size(); ++i) {
    if (EqualsIgnoreCase(mode, names[i])) return static_cast<Evolution>(i);
  }
  throw Error("INVALID_OPTION_VALUE", "`schemaEvolutionMode` must be one of {}, not '{}'",
              JoinText(names, ", "), mode);
}

Options ForEvolution(Options options, Evolution evolution) {
  if (evolution != Evolution::kAddNewColumnsWithTypeWidening) return options;
  // BIGINT widens to a decimal, but not to DOUBLE.
  if (!options.Bool("prefersDecimal", true)) {
    throw Error("INVALID_OPTION_VALUE",
                "addNewColumnsWithTypeWidening needs `prefersDecimal` to be true");
  }
  options.Set("prefersDecimal", "true");
  return options;
}

SourceOptions::SourceOptions(const FileSourceSpec& spec)
    : all(WithoutPrefix(spec.options)),
      format(all.Text("format", "")),
      schema(SchemaOf(all, spec.settings.dialect)),
      infer_types(InfersTypes(all, spec.reader)),
      evolution(EvolutionOf(all, spec)),
      rescued_column(
          all.Text("rescuedDataColumn", evolution == Evolution::kNone ? "" : "_rescued_data")),
      rescue_file_path(
          spec.configuration.Bool("spark.databricks.sql.rescuedDataColumn.filePath.enabled", true)),
      partition_columns(PartitionColumnsOf(all)),
      listing(ListingOf(all, spec)),
      ignore_corrupt_files(
          all.Bool("ignoreCorruptFiles",
                   spec.configuration.Bool("spark.sql.files.ignoreCorruptFiles", false))),
      ignore_missing_files(
          all.Bool("ignoreMissingFiles",
                   spec.configuration.Bool("spark.sql.files.ignoreMissingFiles", false))),
      include_existing_files(all.Bool("includeExistingFiles", true)),
      allow_overwrites(all.Bool("allowOverwrites", false)),
      trigger_files_max(Positive("maxFilesPerTrigger", all.Int("maxFilesPerTrigger", 1000))),
      trigger_bytes_max(
          Positive("maxBytesPerTrigger", all.ByteSize("maxBytesPerTrigger", INT64_MAX))),
      sample_files_max(spec.configuration.Int(
          "spark.databricks.cloudFiles.schemaInference.sampleSize.numFiles", 1000)),
      sample_bytes_max(spec.configuration.ByteSize(
          "spark.databricks.cloudFiles.schemaInference.sampleSize.numBytes", int64_t{50} << 30)) {
  if (format.empty() && spec.reader != Reader::kReadFiles) {
    throw Error("CF_FAILED_TO_INFER_FORMAT", "the format of {} is not given", spec.path)
        .Hint("set `cloudFiles.format`");
  }
  all = ForEvolution(std::move(all), evolution);
  if (!EqualsIgnoreCase(all.Text("cleanSource", "off"), "off")) {
    throw Unsupported("moving or deleting files with `cleanSource`");
  }
}

void SourceOptions::CheckNames(const formats::FormatKind& kind) const {
  for (const auto& [name, value] : all) {
    if (Has(kRefusedOptions, name) || Has(kind.refused_options, name)) {
      throw Unsupported(fmt::format("the option `{}`", name));
    }
    const std::string_view head = std::string_view(name).substr(0, name.find('.'));
    if (Has(kSourceOptions, head) || Has(kUnusedOptions, head) || Has(kUnusedOptions, name) ||
        IsOfSomeFormat(name)) {
      continue;
    }
    Names known = kind.options;
    known.insert(known.end(), kSourceOptions.begin(), kSourceOptions.end());
    throw Error("UNKNOWN_OPTION", "there is no option `{}` for {} files", name, kind.name)
        .Hint(DidYouMean(name, known));
  }
}

}  // namespace headrace::connectors
