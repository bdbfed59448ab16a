#include "state/spill.h"

#include <rocksdb/c.h>

#include <filesystem>

#include "base/error.h"
#include "base/library.h"
#include "base/uuid.h"
#include "state/cells.h"
#include "state/key_hash.h"
#include "storage/temporary_folder.h"

#define ROCKSDB(name)                                                                    \
  [] {                                                                                   \
    static auto* const found = Rocks().Find<decltype(rocksdb_##name)>("rocksdb_" #name); \
    return found;                                                                        \
  }()

namespace headrace::state {
namespace {

// An entry is `e`, group, key -> due, value. The index is `d`, group, due, key -> nothing.
constexpr char kEntry = 'e';
constexpr char kIndex = 'd';
constexpr size_t kHeadBytes = 2;
constexpr uint64_t kSign = uint64_t{1} << 63;
constexpr size_t kTakenAtOnce = 256;

const Library& Rocks() {
  static const Library library("librocksdb.so.11");
  return library;
}

std::string EntryKey(size_t group, std::string_view key) {
  return std::string{kEntry, static_cast<char>(group)}.append(key);
}

std::string IndexKey(size_t group, int64_t due, std::string_view key) {
  std::string bytes{kIndex, static_cast<char>(group)};
  AppendFixed(__builtin_bswap64(static_cast<uint64_t>(due) ^ kSign), bytes);
  return bytes.append(key);
}

Record RecordOf(std::string_view key, std::string_view stored) {
  const auto due = TakeFixed<int64_t>(stored);
  return {key, stored, due};
}

/// The bits of a key within its word of a Bloom filter.
uint64_t BitsOf(size_t hash) {
  uint64_t bits = 0;
  for (const int shift : {20, 26, 32, 38}) bits |= uint64_t{1} << (hash >> shift) % 64;
  return bits;
}

}  // namespace

class Spill::Database {
 public:
  Database() {
    rocksdb_options_t* options = ROCKSDB(options_create)();
    ROCKSDB(options_set_create_if_missing)(options, 1);
    ROCKSDB(options_optimize_for_point_lookup)(options, /*block_cache_size_mb=*/8);
    ROCKSDB(options_set_write_buffer_size)(options, 12 << 20);
    // A lone writer goes on from its last place in the table, and does not search from the top.
    ROCKSDB(options_set_allow_concurrent_memtable_write)(options, 0);
    ROCKSDB(writeoptions_disable_WAL)(writes_, 1);
    char* failure = nullptr;
    database_ = ROCKSDB(open)(options, folder_.c_str(), &failure);
    ROCKSDB(options_destroy)(options);
    ThrowIfFailed(failure);
  }

  ~Database() {
    ROCKSDB(close)(database_);
    ROCKSDB(readoptions_destroy)(reads_);
    ROCKSDB(writeoptions_destroy)(writes_);
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  void Put(std::string_view key, std::string_view value) {
    char* failure = nullptr;
    ROCKSDB(put)(database_, writes_, key.data(), key.size(), value.data(), value.size(), &failure);
    ThrowIfFailed(failure);
  }

  void Delete(std::string_view key) {
    char* failure = nullptr;
    ROCKSDB(delete)(database_, writes_, key.data(), key.size(), &failure);
    ThrowIfFailed(failure);
  }

  std::optional<std::string> Get(std::string_view key) {
    size_t size = 0;
    char* failure = nullptr;
    const std::unique_ptr<char, void (*)(void*)> value(
        ROCKSDB(get)(database_, reads_, key.data(), key.size(), &size, &failure), ROCKSDB(free));
    ThrowIfFailed(failure);
    return value ? std::optional(std::string(value.get(), size)) : std::nullopt;
  }

  /// Visits the keys from `start` on that are of its kind and group, until `visit` says false.
  void Scan(const std::string& start,
            const std::function<bool(std::string_view, std::string_view)>& visit) {
    // Without a bound, it would pass all deleted keys of the next groups in search of a live one.
    const std::string end{start[0], static_cast<char>(start[1] + 1)};
    const std::unique_ptr<rocksdb_readoptions_t, void (*)(rocksdb_readoptions_t*)> options(
        ROCKSDB(readoptions_create)(), ROCKSDB(readoptions_destroy));
    ROCKSDB(readoptions_set_iterate_upper_bound)(options.get(), end.data(), end.size());
    const std::unique_ptr<rocksdb_iterator_t, void (*)(rocksdb_iterator_t*)> at(
        ROCKSDB(create_iterator)(database_, options.get()), ROCKSDB(iter_destroy));
    for (ROCKSDB(iter_seek)(at.get(), start.data(), start.size()); ROCKSDB(iter_valid)(at.get());
         ROCKSDB(iter_next)(at.get())) {
      size_t key_size = 0, value_size = 0;
      const char* key = ROCKSDB(iter_key)(at.get(), &key_size);
      const char* value = ROCKSDB(iter_value)(at.get(), &value_size);
      if (!visit({key, key_size}, {value, value_size})) break;
    }
    char* failure = nullptr;
    ROCKSDB(iter_get_error)(at.get(), &failure);
    ThrowIfFailed(failure);
  }

 private:
  static void ThrowIfFailed(char* failure) {
    if (!failure) return;
    const std::string why = failure;
    ROCKSDB(free)(failure);
    throw storage::SpillFailure(why);
  }

  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("headrace-state-" + NewUuid());
  rocksdb_readoptions_t* reads_ = ROCKSDB(readoptions_create)();
  rocksdb_writeoptions_t* writes_ = ROCKSDB(writeoptions_create)();
  rocksdb_t* database_ = nullptr;
};

Spill::Spill() : database_(std::make_unique<Database>()) {}
Spill::~Spill() = default;

void Spill::Put(size_t group, const Record& record) {
  auto& [earliest, index_start, seen] = groups_[group];
  const size_t hash = KeyHash(record.key);
  seen[hash % seen.size()] |= BitsOf(hash);
  std::string stored;
  AppendFixed(record.due, stored);
  database_->Put(EntryKey(group, record.key), stored.append(*record.value));
  if (record.due == kNever) return;
  std::string index_key = IndexKey(group, record.due, record.key);
  database_->Put(index_key, "");
  if (earliest == kNever || index_key < index_start) index_start = std::move(index_key);
  earliest = std::min(earliest, record.due);
}

void Spill::Take(size_t group, std::string_view key, const RecordVisitor& take) {
  const std::vector<uint64_t>& seen = groups_[group].seen;
  if (const size_t hash = KeyHash(key); (~seen[hash % seen.size()] & BitsOf(hash)) != 0) return;
  const std::string entry_key = EntryKey(group, key);
  const std::optional<std::string> stored = database_->Get(entry_key);
  if (!stored) return;
  const Record record = RecordOf(key, *stored);
  database_->Delete(entry_key);
  if (record.due != kNever) database_->Delete(IndexKey(group, record.due, key));
  take(record);
}

void Spill::TakeEarliest(size_t group, int64_t time, const RecordVisitor& take) {
  Group& own = groups_[group];
  size_t taken = 0;
  own.earliest = kNever;
  database_->Scan(own.index_start, [&](std::string_view index_key, std::string_view) {
    std::string_view key = index_key.substr(kHeadBytes);
    const auto due = static_cast<int64_t>(__builtin_bswap64(TakeFixed<uint64_t>(key)) ^ kSign);
    if (due <= time && ++taken <= kTakenAtOnce) return Take(group, key, take), true;
    own.earliest = due;
    own.index_start = index_key;
    return false;
  });
}

void Spill::ForEach(size_t group, const RecordVisitor& visit) {
  database_->Scan(EntryKey(group, ""), [&](std::string_view key, std::string_view stored) {
    visit(RecordOf(key.substr(kHeadBytes), stored));
    return true;
  });
}

}  // namespace headrace::state
