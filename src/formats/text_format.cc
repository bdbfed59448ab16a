#include "formats/record_reader.h"
#include "types/utf8.h"

namespace headrace::formats {
namespace {

class LineReader final : public RecordReader {
 public:
  LineReader(TextPart text, const ReadOptions& options, ReadRequest request)
      : RecordReader(std::move(text), options, std::move(request)) {}

 private:
  bool ReadRecord(size_t row, Record& record) override {
    const auto line = text().NextLine();
    if (!line) return false;
    record.text = *line;
    if (kernel::ColumnWriter* out = columns()[0]) out->SetString(row, *line);
    return true;
  }
};

/// Gives one row: all the text, with its line ends as they are.
class WholeTextReader final : public kernel::BatchReader {
 public:
  WholeTextReader(ByteStream& stream, const ReadRequest& request) : batch_(request.BatchTypes()) {
    std::string text;
    std::string block(64 << 10, '\0');
    while (const size_t size = stream.Read(block)) {
      CheckRecordSize(text.append(block, 0, size).size());
    }
    batch_.Writer(0).SetString(0, IsUtf8(text) ? text : RepairUtf8(text));
    batch_.Writer(1).SetNull(0);
    batch_.SetRows(1);
  }

  kernel::Batch* Next() override { return std::exchange(given_, true) ? nullptr : &batch_; }

 private:
  kernel::Batch batch_;
  bool given_ = false;
};

class TextFormat final : public FileFormat {
 public:
  TextFormat(const kernel::Engine& engine, const FormatSpec& spec)
      : files_(engine.files()),
        encoding_(spec.options),
        options_({}, spec.settings),
        whole_text_(spec.options.Bool("wholeText", false)) {}

  Schema FixedSchema() const override { return {{"value", TypeId::kString}}; }

  int64_t PartBytes(const storage::FileInfo& file) const override {
    return whole_text_ ? kWholeFile : encoding_.PartBytes(file);
  }

  bool ResumesAt(const storage::FileInfo& file, int64_t offset) const override {
    return !whole_text_ && IsBetweenLines(files_, file, encoding_, offset);
  }

  std::unique_ptr<kernel::BatchReader> Read(const FilePart& part,
                                            ReadRequest request) const override {
    if (request.schema.size() != 1 || !request.schema[0].type.Is(TypeId::kString)) {
      throw Error("UNSUPPORTED_DATATYPE", "text is read as one STRING column, not as {}",
                  DataType::Struct(request.schema).ToSql());
    }
    if (!whole_text_) {
      return std::make_unique<LineReader>(TextPart(files_, part, encoding_), options_,
                                          std::move(request));
    }
    const auto file = files_.Open(part.file.path);
    const ByteStreamPtr stream =
        encoding_.Of(*file).Decode(part.file, ReadRange(*file, 0, part.file.size));
    return std::make_unique<WholeTextReader>(*stream, request);
  }

 private:
  storage::FileSystem& files_;
  TextEncoding encoding_;
  ReadOptions options_;
  bool whole_text_;
};

}  // namespace

FormatKind TextKind() {
  return {.name = "text",
          .extensions = {"txt", "text", "log"},
          .options = {Honoured("charset"), Honoured("encoding"), Honoured("lineSep"),
                      Honoured("wholeText")},
          .make = MakeFormat<TextFormat>};
}

}  // namespace headrace::formats
