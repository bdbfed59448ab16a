#include <utility>

#include "formats/from_bytes.h"
#include "types/utf8.h"

namespace headrace::formats {
namespace {

constexpr int64_t kContentBytesMax = int64_t{1} << 30;

const Schema kColumns = {{"path", TypeId::kString},
                         {"modificationTime", TypeId::kTimestamp},
                         {"length", TypeId::kLong},
                         {"content", TypeId::kBinary}};

class OneRow final : public kernel::BatchReader {
 public:
  explicit OneRow(kernel::Batch batch) : batch_(std::move(batch)) { batch_.SetRows(1); }
  kernel::Batch* Next() override { return std::exchange(given_, true) ? nullptr : &batch_; }

 private:
  kernel::Batch batch_;
  bool given_ = false;
};

class BinaryFormat final : public FileFormat {
 public:
  BinaryFormat(const kernel::Engine& engine, const FormatSpec&) : files_(engine.files()) {}

  Schema FixedSchema() const override { return kColumns; }
  int64_t PartBytes(const storage::FileInfo&) const override { return kWholeFile; }

  std::unique_ptr<kernel::BatchReader> Read(const FilePart& part,
                                            ReadRequest request) const override {
    const storage::FileInfo& file = part.file;
    const Value::Items facts = {RepairUtf8(file.path), file.modified_micros, file.size};
    kernel::Batch batch(request.BatchTypes());
    for (size_t i = 0; i < request.schema.size(); ++i) {
      const Field& field = request.schema[i];
      const auto at = FindField(kColumns, field.name);
      if (!at || kColumns[*at].type != field.type) {
        throw Error("UNSUPPORTED_DATATYPE", "binaryFile has the columns {}, and no `{}` {}",
                    DataType::Struct(kColumns).ToSql(), field.name, field.type.ToSql());
      }
      if (*at < facts.size()) {
        batch.Writer(i).SetValue(0, facts[*at]);
      } else if (request.wanted[i]) {
        batch.Writer(i).SetString(0, Content(file));
      }
    }
    batch.Writer(request.schema.size()).SetNull(0);
    return std::make_unique<OneRow>(std::move(batch));
  }

 private:
  std::string Content(const storage::FileInfo& file) const {
    if (file.size > kContentBytesMax) {
      throw Error("FAILED_READ_FILE.RECORD_TOO_LONG", "it is longer than the {} MB of one value",
                  kContentBytesMax >> 20);
    }
    std::string content(file.size, '\0');
    files_.Open(file.path)->ReadAt(0, content);
    return content;
  }

  storage::FileSystem& files_;
};

}  // namespace

FormatKind BinaryKind() { return {.name = "binaryFile", .make = MakeFormat<BinaryFormat>}; }

}  // namespace headrace::formats
