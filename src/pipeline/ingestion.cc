#include "pipeline/ingestion.h"

#include <fmt/ranges.h>
#include <zlib.h>

#include <algorithm>

#include "base/log.h"
#include "connectors/postgres/postgres_source.h"
#include "delta/properties.h"
#include "kernel/query.h"
#include "pipeline/graph/stored_columns.h"
#include "pipeline/project/project_keys.h"
#include "pipeline/project/setting.h"
#include "pipeline/update/schema_changes.h"
#include "session/session.h"
#include "sql/parser.h"

namespace headrace::pipeline {
namespace {

using session::Session;
using warehouse::Scope;
using warehouse::Warehouse;

namespace postgres = connectors::postgres;

std::vector<std::string> TextsOf(const Setting& list) {
  std::vector<std::string> texts;
  for (const Setting& item : list.Items()) texts.push_back(item.Text());
  return texts;
}

/// `own`, over what `general` says of all tables.
Setting ConfigurationOf(Setting general, const Setting& own) {
  general.kind = Setting::Kind::kMap;
  for (const auto& [key, value] : own.Entries()) general.entries[key] = value;
  if (own) general.place = own.place;
  if (general["include_columns"] && general["exclude_columns"])
    throw general.Invalid("give include_columns or exclude_columns, not both");
  return general;
}

bool KeepsHistory(const Setting& scd_type) {
  const std::string text = Upper(scd_type.Text("SCD_TYPE_1"));
  if (text == "SCD_TYPE_1" || text == "SCD_TYPE_2") return text.back() == '2';
  throw Unsupported(fmt::format("the scd_type {}", text))
      .At(scd_type.place)
      .Hint("use SCD_TYPE_1 or SCD_TYPE_2");
}

void CheckColumns(const postgres::SourceSpec& spec, const postgres::Table& table) {
  if (spec.keys.empty()) {
    throw Error(postgres::kNotIngestible, "{} has no primary key, or a deferrable one", spec.Name())
        .Hint("give it one, or set its REPLICA IDENTITY to FULL and list primary_keys");
  }
  CheckPublishable(spec, table);
  const std::vector<postgres::Column> selected = spec.Selected(table.columns);
  for (const std::string& key : spec.keys) {
    if (std::ranges::count(selected, key, &postgres::Column::name) == 0)
      throw Error(postgres::kNotIngestible, "the key `{}` is none of the columns taken from {}",
                  key, spec.Name());
  }
  CheckIdentity(spec, table);
}

sql::ChangeCapture ClausesOf(const postgres::SourceSpec& spec) {
  const auto column = [](const std::string& name) {
    return sql::MakeExpr(sql::ColumnName{{name}});
  };
  sql::ChangeCapture clauses{.delete_when = column(postgres::kDeletesColumn),
                             .sequence_by = column(postgres::kSequenceColumn),
                             .columns_to_update = column(postgres::kListedColumn)};
  for (const std::string& key : spec.keys) clauses.keys.push_back(column(key));
  clauses.columns = {{postgres::kSequenceColumn, postgres::kDeletesColumn,
                      postgres::kTruncatesColumn, postgres::kListedColumn},
                     /*except=*/true};
  if (spec.keeps_history) {
    clauses.storage = sql::ChangeCapture::Storage::kScdType2;
  } else {
    clauses.truncate_when = column(postgres::kTruncatesColumn);
  }
  return clauses;
}

/// As SourceSpec::find_stored. It reads by path, as no row filter or mask is to hide a value.
Value FindStored(Warehouse& warehouse, const catalog::TableName& target, const Schema& keys,
                 const std::vector<std::string>& texts, const std::vector<std::string>& columns) {
  const delta::SnapshotPtr table = warehouse.LogOf(warehouse.Get(target))->Latest();
  std::string values, tests;
  for (const std::string& name : columns) {
    if (FindField(table->metadata.schema, name)) values += QuoteName(name) + ", ";
  }
  for (size_t i = 0; i < keys.size(); ++i) {
    const auto bytes =
        std::span(reinterpret_cast<const uint8_t*>(texts[i].data()), texts[i].size());
    const std::string text = fmt::format("string(X'{:02x}')", fmt::join(bytes, ""));
    tests += fmt::format(" AND {} = {}", QuoteName(keys[i].name),
                         keys[i].type.Is(TypeId::kBinary)
                             ? fmt::format("unhex(substr({}, 3))", text)
                             : fmt::format("try_cast({} AS {})", text, keys[i].type.ToSql()));
  }
  Session session(warehouse, {});
  const sql::QueryPtr query =
      sql::ParseQuery(fmt::format("SELECT coalesce({}NULL) FROM {} WHERE __END_AT IS NULL{}",
                                  values, sql::FormatName({"delta", table->root}), tests));
  const auto rows = Collect(warehouse.engine(), plan::ResolveQuery(*query, session).rel);
  return rows.empty() ? Value() : rows[0][0];
}

/// The names in `include_columns` and `exclude_columns`. One that holds for several tables needs to
/// be a column of only one.
class ListedColumns {
 public:
  void Meet(const Setting& list, const postgres::SourceSpec& spec, const postgres::Table& table) {
    std::vector<std::string> columns = table.unpublishable;
    for (const postgres::Column& column : table.columns) columns.push_back(column.name);
    for (const Setting& item : list.Items()) {
      const std::string name = item.Text(), key = item.place.ToString() + name;
      if (std::ranges::count(columns, name) > 0) {
        found_.insert(key);
        continue;
      }
      Error error("POSTGRES_COLUMN_NOT_FOUND", "{} has no column `{}`", spec.Name(), name);
      error.At(item.place).Hint(DidYouMean(name, columns));
      if (std::ranges::any_of(columns, std::bind_front(EqualsIgnoreCase, name)))
        throw error.Hint("names keep their letter case here");
      missing_.emplace(key, error);
    }
  }

  void CheckAllFound() const {
    for (const auto& [key, error] : missing_) {
      if (!found_.contains(key)) throw error;
    }
  }

 private:
  std::set<std::string> found_;
  std::map<std::string, Error> missing_;
};

class Ingestion {
 public:
  Ingestion(Definition& definition, Warehouse& warehouse)
      : definition_(definition), warehouse_(warehouse), settings_(*definition.project.ingestion) {
    const Setting& name = settings_["connection_name"] ? settings_["connection_name"]
                          : settings_["ingestion_gateway_id"]
                              ? settings_["ingestion_gateway_id"]
                              : settings_.Require("connection_name");
    connection_ = warehouse.catalog().Look(
        [&](const catalog::Names& names) { return names.GetConnection(name.Text()); });
    for (const std::string& type :
         {connection_.type, settings_["source_type"].Text("POSTGRESQL")}) {
      if (Upper(type) != "POSTGRESQL") throw Unsupported("ingestion from " + type).At(name.place);
    }
  }

  void Add(const Setting& object) {
    if (object["table"] && object["schema"])
      throw object.Invalid("give a table or a schema, not both");
    if (const Setting& table = object["table"]) {
      const std::string name = table.Require("source_table").Text();
      return AddTable(table, name, table["destination_table"].Text(name));
    }
    const Setting& schema = object.Require("schema");
    const std::string source = schema.Require("source_schema").Text();
    const std::vector<std::string> names = SlotOf(schema)->WithClient(
        [&](postgres::Client& client) { return postgres::TablesIn(client, source); });
    if (names.empty()) {
      throw Error("POSTGRES_TABLE_NOT_FOUND", "the schema {} is missing, or has no table", source)
          .Hint("names keep their letter case here");
    }
    for (const std::string& name : names) {
      if (!HasOwnEntry(schema, name)) AddTable(schema, name, name);
    }
  }

  /// Throws for a name that no object has matched.
  void Finish() const {
    listed_.CheckAllFound();
    for (const Setting& source : settings_["source_configurations"].Items()) {
      const Setting& database = source["catalog"]["source_catalog"];
      if (database && !slots_.contains(database.Text()))
        throw database.Invalid(fmt::format("no object is of the database {}", database.Text()));
    }
  }

 private:
  std::string DatabaseOf(const Setting& object) const {
    const auto own = connection_.options.find("database");
    return own == connection_.options.end() ? object.Require("source_catalog").Text()
                                            : object["source_catalog"].Text(own->second);
  }

  bool HasOwnEntry(const Setting& schema, const std::string& name) const {
    return std::ranges::any_of(settings_["objects"].Items(), [&](const Setting& object) {
      const Setting& table = object["table"];
      return table && table["source_table"].Text() == name &&
             table["source_schema"].Text("public") == schema["source_schema"].Text() &&
             DatabaseOf(table) == DatabaseOf(schema);
    });
  }

  /// The pipeline's id keeps two warehouses from sharing a slot.
  std::function<std::string()> OwnSlotName(const std::string& database) const {
    return [&warehouse = warehouse_, pipeline = definition_.project.name, database] {
      const std::string id = warehouse.catalog().Look([&](const catalog::Names& names) {
        return names.PipelineId(pipeline).value() + database;
      });
      std::string label = Lower(pipeline).substr(0, 40);
      std::ranges::replace_if(label, [](unsigned char c) { return !std::isalnum(c); }, '_');
      return fmt::format("headrace_{}_{:08x}", label,
                         crc32_z(0, reinterpret_cast<const Bytef*>(id.data()), id.size()));
    };
  }

  std::shared_ptr<postgres::Slot> SlotOf(const Setting& object) {
    const std::string database = DatabaseOf(object);
    std::shared_ptr<postgres::Slot>& slot = slots_[database];
    if (slot) return slot;
    postgres::Slot::Spec spec{[connection = connection_, secrets = warehouse_.secrets()] {
                                return connection.Reveal(secrets);
                              },
                              database, OwnSlotName(database)};
    for (const Setting& source : settings_["source_configurations"].Items()) {
      if (source["catalog"]["source_catalog"].Text(database) != database) continue;
      const Setting& given = source["catalog"]["postgres"]["slot_config"];
      if (given["slot_name"]) spec.name = [name = given["slot_name"].Text()] { return name; };
      spec.publication = given["publication_name"].Text();
    }
    return slot = std::make_shared<postgres::Slot>(std::move(spec));
  }

  void AddTable(const Setting& object, const std::string& source, const std::string& destination) {
    const Setting configuration =
        ConfigurationOf(settings_["table_configuration"], object["table_configuration"]);
    const catalog::SchemaName& defaults = definition_.project.scope.defaults;
    const auto target =
        catalog::TableName::Of({object["destination_catalog"].Text(defaults.catalog),
                                object["destination_schema"].Text(defaults.schema), destination},
                               {});
    postgres::SourceSpec spec{
        SlotOf(object), target.ToString(), {object["source_schema"].Text("public"), source}};
    const std::optional<postgres::Table> table = spec.slot->WithClient(
        [&](postgres::Client& client) { return FindTable(client, spec.table); });
    if (!table && !warehouse_.Find(target)) {
      throw Error("POSTGRES_TABLE_NOT_FOUND", "there is no table {}", spec.Name())
          .Hint("names keep their letter case here");
    }
    if (!table) return Warn(fmt::format("{} is gone; {} stays as it is", spec.Name(), spec.reader));
    spec.has_own_keys = !configuration["primary_keys"].Items().empty();
    spec.keys = spec.has_own_keys ? TextsOf(configuration["primary_keys"]) : table->keys;
    spec.excludes = !configuration["include_columns"];
    const Setting& list = configuration[spec.excludes ? "exclude_columns" : "include_columns"];
    listed_.Meet(list, spec, *table);
    const std::vector<std::string> listed = TextsOf(list);
    spec.listed = {listed.begin(), listed.end()};
    spec.keeps_history = KeepsHistory(configuration["scd_type"]);
    spec.find_stored = std::bind_front(FindStored, std::ref(warehouse_), target);
    CheckColumns(spec, *table);
    spec.slot->Expect(spec.reader);
    Define(target, spec, configuration["auto_full_refresh_policy"], object.place);
  }

  void Define(const catalog::TableName& target, const postgres::SourceSpec& spec,
              const Setting& refresh_policy, const Place& place) {
    Scope scope = definition_.project.scope;
    DatasetDefinition table{.name = target.Parts(), .scope = scope, .place = place};
    table.table.properties = {{kIngestedFrom, spec.Name()},
                              {delta::kMappingMode, "name"},
                              {"delta.enableChangeDataFeed", "true"}};
    if (refresh_policy["enabled"].Bool(false)) {
      table.table.properties.Set(kAutoFullRefreshHours,
                                 refresh_policy["min_interval_hours"].Text("24"));
    }
    definition_.datasets.push_back(std::move(table));
    scope.find_source = [&files = warehouse_.files(), spec](const auto&,
                                                            const std::string& folder) {
      postgres::SourceSpec located = spec;
      located.schema_folder = folder;
      return OpenTable(files, std::move(located));
    };
    const sql::QueryPtr query = sql::MakeQuery(sql::TableFunction{"postgres", {}, true});
    definition_.flows.push_back({target.Parts(), target.Parts(), std::move(scope), place,
                                 [query](plan::Environment&) { return query; }, false,
                                 ClausesOf(spec)});
  }

  Definition& definition_;
  Warehouse& warehouse_;
  const Setting& settings_;
  catalog::Connection connection_;
  std::map<std::string, std::shared_ptr<postgres::Slot>> slots_;  // By database.
  ListedColumns listed_;
};

}  // namespace

void AddIngestion(Definition& definition, Warehouse& warehouse) {
  if (!definition.project.ingestion) return;
  const Setting& settings = *definition.project.ingestion;
  Place place = settings.place;
  try {
    CheckIngestionKeys(settings);
    Ingestion ingestion(definition, warehouse);
    for (const Setting& object : settings.Require("objects").Items()) {
      place = object.place;
      ingestion.Add(object);
    }
    ingestion.Finish();
  } catch (Error& error) {
    throw error.At(place);
  }
}

}  // namespace headrace::pipeline
