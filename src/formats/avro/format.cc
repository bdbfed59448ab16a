#include <mutex>

#include "formats/avro/codec.h"
#include "formats/avro/container.h"
#include "formats/typed_files.h"
#include "kernel/rebasing.h"

namespace headrace::formats {
namespace {

constexpr int64_t kPartBytes = 4 << 20;
/// A batch of long records ends early.
constexpr size_t kBatchBytes = 8 << 20;

class BlockReader final : public kernel::BatchReader {
 public:
  BlockReader(avro::Container file, const FilePart& part, const avro::Resolution& resolution,
              Rebase::Mode mode)
      : file_(std::move(file)),
        rebase_(file_.metadata(), mode),
        decoder_(avro::MakeFieldsDecoder(resolution)),
        batch_(kernel::FieldTypes(resolution.type.fields())),
        next_(file_.BlockFrom(part.begin)),
        end_(part.end) {}

  kernel::Batch* Next() override {
    batch_.Reset();
    std::vector<kernel::ColumnWriter> columns;
    for (size_t i = 0; i < batch_.columns(); ++i) columns.push_back(batch_.Writer(i));
    size_t rows = 0;
    try {
      for (size_t bytes = 0; rows < kernel::kBatchRowsMax && bytes < kBatchBytes && HasRow();) {
        const size_t before = in_.left();
        decoder_->DecodeFields(in_, columns, rows++);
        bytes += before - in_.left();
        --rows_left_;
      }
    } catch (Error& error) {
      throw error.Within(fmt::format("in the block at byte {}", block_));
    }
    batch_.SetRows(rows);
    kernel::RebaseBatch(batch_, rebase_);
    return rows > 0 ? &batch_ : nullptr;
  }

 private:
  bool HasRow() {
    while (rows_left_ == 0) {
      if (in_.left() > 0) ThrowDamaged("bytes follow the last record");
      if (next_ >= end_) return false;
      block_ = next_;
      const avro::Container::Block block = file_.Read(block_);
      rows_left_ = block.rows;
      in_ = WireReader(block.bytes);
      next_ = block.next;
    }
    return true;
  }

  avro::Container file_;
  Rebase rebase_;
  std::shared_ptr<const avro::FieldsDecoder> decoder_;
  kernel::Batch batch_;
  int64_t block_ = 0;
  int64_t next_;
  int64_t end_;
  int64_t rows_left_ = 0;
  WireReader in_{""};
};

class AvroFormat final : public TypedFormat {
 public:
  AvroFormat(const kernel::Engine& engine, const FormatSpec& spec)
      : TypedFormat(spec),
        files_(engine.files()),
        rules_(spec.options),
        rebase_mode_(Rebase::ModeOf(spec.options, Rebase::kOption)) {
    if (const auto text = spec.options.Get("avroSchema")) reader_ = RecordSchema(*text);
  }

  int64_t PartBytes(const storage::FileInfo&) const override { return kPartBytes; }

  std::string WhyIncomplete(const storage::FileInfo& file) const override {
    try {
      return avro::Container(files_, file).IsComplete() ? "" : "its last block is cut short";
    } catch (const Error& error) {
      if (!error.Is("FAILED_READ_FILE.CUT_SHORT")) throw;
      return "its header is cut short";
    }
  }

 private:
  static avro::SchemaPtr RecordSchema(std::string_view text) {
    avro::SchemaPtr schema = avro::AvroSchema::Parse(text);
    if (schema->root().kind == avro::Kind::kRecord) return schema;
    throw Unsupported(
        fmt::format("an Avro file of {} and not of records", NameOf(schema->root().kind)));
  }

  /// Files mostly have the schema of the one before.
  avro::SchemaPtr WriterOf(const avro::Container& file) const {
    const std::lock_guard lock(mutex_);
    if (last_ && file.schema_text() == last_text_) return last_;
    try {
      last_ = RecordSchema(file.schema_text());
    } catch (const Error& error) {
      if (error.Is(avro::kInvalidSchema)) ThrowDamaged(error.message());
      throw;
    }
    last_text_ = file.schema_text();
    return last_;
  }

  TypedPart Open(const FilePart& part) const override {
    const avro::SchemaPtr writer = WriterOf(avro::Container(files_, part.file));
    const avro::SchemaPtr reader = reader_ ? reader_ : writer;
    return Conforming(rules_.FieldOf(reader->root()).type.fields(), [=, this](const Schema& own) {
      return std::make_unique<BlockReader>(
          avro::Container(files_, part.file), part,
          avro::Resolution{writer, reader, rules_, DataType::Struct(own)}, rebase_mode_);
    });
  }

  storage::FileSystem& files_;
  avro::TypeRules rules_;
  Rebase::Mode rebase_mode_;
  avro::SchemaPtr reader_;
  mutable std::mutex mutex_;
  mutable std::string last_text_;
  mutable avro::SchemaPtr last_;
};

}  // namespace

FormatKind AvroKind() {
  return {.name = "avro",
          .extensions = {"avro"},
          .options = {Honoured("avroSchema"), Honoured("datetimeRebaseMode").OneOf(kRebaseModes),
                      Honoured("enableStableIdentifiersForUnionType"),
                      Refused("ignoreExtension", "true"), Honoured("readerCaseSensitive"),
                      Honoured("recursiveFieldMaxDepth"),
                      Honoured("stableIdentifierPrefixForUnionType"), Refused("avroSchemaUrl"),
                      Refused("positionalFieldMatching", "false")},
          .make = MakeFormat<AvroFormat>};
}

}  // namespace headrace::formats
