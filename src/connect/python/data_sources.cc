#include "connect/python/data_sources.h"

#include <nlohmann/json.hpp>

#include "connect/arrow/ipc.h"
#include "connect/protocol/types.h"
#include "connectors/restarts.h"
#include "dataflow/stream_source.h"
#include "types/schema_change.h"
#include "types/schema_json.h"

namespace headrace::connect {
namespace {

constexpr const char* kSchemaOption = "headrace.schema";
/// Of unknown size, and worth a thread of its own.
constexpr int64_t kPartitionBytes = 64 << 20;

std::string FunctionOf(const std::string& format) { return "source#" + Lower(format); }

/// One read of a data source.
struct Spec {
  std::shared_ptr<WorkerPool> workers;
  std::string name;
  std::string pickle;
  std::string call;  ///< JSON: the options, and the version of Python.
  Schema schema;
  /// Whether it is a stream whose query gives no schema.
  bool follows_schema = false;
};
using SpecPtr = std::shared_ptr<const Spec>;

/// Holds a worker, and the source in it; headrace/_data_sources.py is the other end.
class Dialogue {
 public:
  explicit Dialogue(const Spec& spec) : spec_(spec), worker_(spec.workers->Take()) {
    Exchange({spec.workers->import_path(), spec.call, spec.pickle, ""});
  }
  Dialogue(const Dialogue&) = delete;

  ~Dialogue() {
    try {
      if (worker_) Ask("end");
    } catch (const Error&) {
      worker_.reset();
    }
  }

  std::string Ask(std::string_view verb, std::string_view argument = "") {
    return Exchange({verb, argument});
  }

  Schema AskSchema() {
    const DataType type = ParseTypeText(Ask("schema"));
    if (type.Is(TypeId::kStruct)) return AsNullable(type).fields();
    throw Error("INVALID_SCHEMA.NON_STRUCT_TYPE", "the schema of `{}` is {}", spec_.name,
                type.ToSql());
  }

  /// All that the last request has led to.
  std::vector<std::string> Items() {
    std::vector<std::string> items;
    for (std::string item; !(item = Ask("next")).empty();) items.push_back(std::move(item));
    return items;
  }

 private:
  std::string Exchange(std::initializer_list<std::string_view> message) {
    worker_->Send(message);
    std::vector<std::string> reply = worker_->Receive();
    if (reply[0] == "answer") return std::move(reply.at(1));
    spec_.workers->Return(std::move(worker_));
    try {
      return ResultOf(std::move(reply));
    } catch (Error& error) {
      throw error.Within(fmt::format("the data source `{}`", spec_.name));
    }
  }

  const Spec& spec_;
  std::unique_ptr<PythonProcess> worker_;
};

/// Throws if the source's schema is no longer the one that the stream was planned with.
void CheckSchema(const Spec& spec, Dialogue& source) {
  if (!spec.follows_schema) return;
  const auto changes = CompareSchemas(spec.schema, source.AskSchema());
  if (changes.empty()) return;
  throw Error(connectors::kSourceSchemaChanged, "`{}` has {}", spec.name, ChangesText(changes))
      .Hint("start the query again");
}

/// Asks for rows. Those of a newer schema fail to fit, and then the change is the error to report.
std::string AskForRows(const Spec& spec, Dialogue& source, std::string_view verb,
                       std::string_view argument = "") {
  try {
    return source.Ask(verb, argument);
  } catch (const Error&) {
    if (!spec.follows_schema) throw;
    Dialogue fresh(spec);
    CheckSchema(spec, fresh);
    throw;
  }
}

/// Each part is 'R' and a batch of rows, or 'T' and a pickled task that gives such parts.
class Parts final : public kernel::Table {
 public:
  Parts(SpecPtr spec, std::vector<std::string> parts)
      : spec_(std::move(spec)), parts_(std::move(parts)) {}

  std::vector<kernel::Split> Splits(const kernel::ScanRequest& request) const override {
    std::vector<kernel::Split> splits;
    for (const std::string& part : parts_) {
      splits.push_back({part[0] == 'T' ? kPartitionBytes : std::ssize(part),
                        [this, &part, columns = request.columns] {
                          return std::make_unique<Reader>(*spec_, part, columns);
                        }});
    }
    return splits;
  }
  int64_t EstimateRows() const override { return 10'000 * std::ssize(parts_); }

 private:
  class Reader final : public kernel::BatchReader {
   public:
    Reader(const Spec& spec, std::string_view part, std::vector<size_t> columns)
        : spec_(spec), columns_(std::move(columns)) {
      if (part[0] == 'T') {
        task_.emplace(spec).Ask("read", part.substr(1));
      } else {
        waiting_ = part;
      }
    }

    kernel::Batch* Next() override {
      const std::string part =
          task_ ? AskForRows(spec_, *task_, "next") : std::exchange(waiting_, "");
      if (part.empty()) return nullptr;
      const Rows rows = ReadArrow(std::string_view(part).substr(1), spec_.schema);
      Check(rows.rows.size() <= kernel::kBatchRowsMax, "a worker cuts batches to size");
      std::vector<DataType> types;
      for (const size_t column : columns_) types.push_back(spec_.schema[column].type);
      batch_.emplace(std::move(types));
      for (size_t i = 0; i < columns_.size(); ++i) {
        kernel::ColumnWriter out = batch_->Writer(i);
        for (size_t row = 0; row < rows.rows.size(); ++row)
          out.SetValue(row, rows.rows[row][columns_[i]]);
      }
      batch_->SetRows(rows.rows.size());
      return &*batch_;
    }

   private:
    const Spec& spec_;
    std::vector<size_t> columns_;
    std::optional<Dialogue> task_;
    std::string waiting_;
    std::optional<kernel::Batch> batch_;
  };

  SpecPtr spec_;
  std::vector<std::string> parts_;
};

class BatchSource final : public kernel::Source {
 public:
  explicit BatchSource(SpecPtr spec) : spec_(std::move(spec)) {}

  const Schema& schema() const override { return spec_->schema; }
  std::string Describe() const override { return spec_->name; }

  kernel::TablePtr Snapshot() const override {
    Dialogue source(*spec_);
    source.Ask("plan", SchemaToJson(spec_->schema));
    return std::make_shared<Parts>(spec_, source.Items());
  }

 private:
  SpecPtr spec_;
};

class Cursor final : public dataflow::StreamCursor {
 public:
  Cursor(SpecPtr spec, const std::optional<dataflow::Position>& position)
      : spec_(std::move(spec)), source_(*spec_), is_new_(!position) {
    source_.Ask("open", SchemaToJson(spec_->schema));
    offset_ = nlohmann::json::parse(position ? position->json : source_.Ask("initial"));
    Look();
  }

  std::optional<dataflow::Slice> Next() override {
    if (std::exchange(has_committed_, false)) source_.Ask("commit", offset_.dump());
    if (!std::exchange(may_read_, false)) return std::nullopt;
    nlohmann::json end =
        nlohmann::json::parse(AskForRows(*spec_, source_, "advance", offset_.dump()));
    if (!std::exchange(is_new_, false) && end == offset_) return std::nullopt;
    const auto rows = std::make_shared<Parts>(spec_, source_.Items());
    CheckSchema(*spec_, source_);  // After the read, so that no field that was new in it is missed.
    has_committed_ = end != offset_;
    may_read_ = is_bounded_;
    offset_ = std::move(end);
    return dataflow::Slice{rows, {offset_.dump()}};
  }

  bool Refresh() override {
    Look();
    return true;
  }

 private:
  /// As in Spark, a source that cannot fix its end gives one batch.
  void Look() {
    is_bounded_ = !source_.Ask("look").empty();
    may_read_ = true;
  }

  SpecPtr spec_;
  Dialogue source_;
  nlohmann::json offset_;
  bool is_new_;
  bool is_bounded_ = false;
  bool may_read_ = false;
  bool has_committed_ = false;
};

class StreamSource final : public dataflow::StreamSource {
 public:
  explicit StreamSource(SpecPtr spec) : spec_(std::move(spec)) {}

  const Schema& schema() const override { return spec_->schema; }
  std::string Describe() const override { return spec_->name; }
  std::string Key() const override { return FunctionOf(spec_->name); }

  std::unique_ptr<dataflow::StreamCursor> Open(const std::optional<dataflow::Position>& position,
                                               const std::string&) const override {
    return std::make_unique<Cursor>(spec_, position);
  }

 private:
  SpecPtr spec_;
};

}  // namespace

void DataSources::Register(const Message& source) {
  const Message python = source["python_data_source"];
  const std::lock_guard lock(mutex_);
  classes_[FunctionOf(source.Text("name"))] = {source.Text("name"), python.Text("command"),
                                               python.Text("python_ver")};
}

sql::QueryPtr DataSources::Read(const std::string& format, const std::string& schema,
                                Options options, bool streaming) {
  const std::lock_guard lock(mutex_);
  if (!classes_.contains(FunctionOf(format))) return nullptr;
  if (!schema.empty()) options.Set(kSchemaOption, schema);
  return sql::MakeQuery(sql::TableFunction{FunctionOf(format), {}, streaming, std::move(options)});
}

kernel::SourcePtr DataSources::Open(const plan::TableFunctionRequest& request) {
  std::unique_lock lock(mutex_);
  if (!classes_.contains(request.name)) return nullptr;
  const Class found = classes_.at(request.name);
  lock.unlock();
  nlohmann::json call = {
      {"kind", "source"}, {"python", found.python_version}, {"options", nlohmann::json::object()}};
  for (const auto& [key, value] : request.options) call["options"][key] = value;
  call["options"].erase(kSchemaOption);
  const auto spec = std::make_shared<Spec>(workers_, found.name, found.pickle, call.dump());
  const std::optional<std::string> given = request.options.Get(kSchemaOption);
  spec->follows_schema = request.streaming && !given;
  spec->schema = given ? AsNullable(ParseTypeText(*given)).fields() : Dialogue(*spec).AskSchema();
  if (request.streaming) return std::make_shared<StreamSource>(spec);
  return std::make_shared<BatchSource>(spec);
}

}  // namespace headrace::connect
