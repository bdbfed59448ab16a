#include <algorithm>

#include "base/error.h"
#include "formats/typed_files.h"
#include "kernel/parquet_reader.h"

namespace headrace::formats {
namespace {

constexpr int64_t kPartBytes = 16 << 20;

/// The row groups that start within `part`, if they are taken to fill the file evenly.
std::pair<size_t, size_t> RowGroupsOf(const kernel::ParquetFile& file, const FilePart& part) {
  const auto count = static_cast<Int128>(file.row_groups().size());
  const auto first_from = [&](int64_t offset) {
    return static_cast<size_t>((offset * count + part.file.size - 1) / part.file.size);
  };
  return {first_from(part.begin), first_from(part.end)};
}

class ParquetFormat final : public TypedFormat {
 public:
  ParquetFormat(const kernel::Engine& engine, const FormatSpec& spec)
      : TypedFormat(spec), engine_(engine), options_(spec.options) {}

  int64_t PartBytes(const storage::FileInfo&) const override { return kPartBytes; }

  std::string WhyIncomplete(const storage::FileInfo& info) const override {
    constexpr std::string_view kMagic = "PAR1";
    const auto file = engine_.files().Open(info.path);
    std::string head(std::min<size_t>(kMagic.size(), info.size), '\0');
    std::string tail = head;
    file->ReadAt(0, head);
    file->ReadAt(info.size - std::ssize(tail), tail);
    const bool cut = kMagic.starts_with(head) && (tail != kMagic || info.size == std::ssize(head));
    return cut ? "it has no Parquet footer" : "";
  }

 private:
  TypedPart Open(const FilePart& part) const override {
    const kernel::ParquetFile file(engine_, part.file.path, options_);
    return {file.schema(), [file, groups = RowGroupsOf(file, part)](const Schema& wanted) {
              return file.Read(wanted, groups.first, groups.second);
            }};
  }

  const kernel::Engine& engine_;
  Options options_;
};

}  // namespace

FormatKind ParquetKind() {
  return {
      .name = "parquet",
      .extensions = {"parquet"},
      .options = {Honoured("datetimeRebaseMode").OneOf(kRebaseModes),
                  Honoured("int96RebaseMode").OneOf(kRebaseModes), Honoured("readerCaseSensitive")},
      .make = MakeFormat<ParquetFormat>};
}

}  // namespace headrace::formats
