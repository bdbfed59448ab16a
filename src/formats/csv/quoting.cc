#include "formats/csv/quoting.h"

namespace headrace::formats {

CsvQuoting CsvQuotings::Of(const storage::FileInfo& file) {
  constexpr size_t kKnownMax = 256;
  const std::tuple key(file.path, file.size, file.modified_micros);
  std::unique_lock lock(mutex_);
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  lock.unlock();
  const CsvQuoting quoting = Find(file);
  lock.lock();
  if (known_.size() >= kKnownMax) known_.clear();
  return known_[key] = quoting;
}

CsvQuoting CsvQuotings::Find(const storage::FileInfo& file) const {
  TextPart text(files_, {file, 0, file.size}, encoding_);
  CsvRecords records(text, options_);
  records.SkipLines(options_.skip_rows);
  CsvTokenizer doubling(options_);
  bool has_lone_escape = false;
  while (records.Next()) {
    if (records.doubles_quotes()) return CsvQuoting::kDoubled;
    const CsvTokenizer& tokens = records.tokens();
    has_lone_escape |= tokens.stray_escape();
    if (!tokens.escapes() || !tokens.is_sound()) continue;
    doubling.Cut(records.text(), options_.quote);
    if (!doubling.is_sound() || doubling.cells().size() != tokens.cells().size())
      return CsvQuoting::kEscaped;
  }
  return has_lone_escape || StartsAsOnWindows(file) ? CsvQuoting::kDoubled : CsvQuoting::kUnknown;
}

bool CsvQuotings::StartsAsOnWindows(const storage::FileInfo& info) const {
  const auto file = files_.Open(info.path);
  std::string start(64 << 10, '\0');
  start.resize(encoding_.Of(*file).Decode(info, ReadRange(*file, 0, info.size))->Read(start));
  return start.starts_with(kByteOrderMark) || start.substr(0, start.find('\n')).ends_with('\r');
}

}  // namespace headrace::formats
