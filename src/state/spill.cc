#include "state/spill.h"

#include <rocksdb/c.h>

#include <filesystem>

#include "base/error.h"
#include "base/library.h"
#include "base/uuid.h"
#include "state/cells.h"
#include "state/key_hash.h"

#define ROCKSDB(name)                                                                    \
  [] {                                                                                   \
    static auto* const found = Rocks().Find<decltype(rocksdb_##name)>("rocksdb_" #name); \
    return found;                                                                        \
  }()

namespace headrace::state {
namespace {

// An entry is `e`, the first byte of the key's hash, key -> due, value. A store spills its entries
// by that byte, so they come to lie side by side. The index is `d`, due, key -> nothing.
constexpr char kEntry = 'e';
constexpr char kIndex = 'd';
constexpr uint64_t kSign = uint64_t{1} << 63;
constexpr size_t kTakenAtOnce = 1024;

const Library& Rocks() {
  static const Library library("librocksdb.so.11");
  return library;
}

std::string EntryKey(std::string_view key) {
  return std::string{kEntry, static_cast<char>(KeyHash(key) >> 56)}.append(key);
}

std::string IndexKey(int64_t due, std::string_view key) {
  std::string bytes(1, kIndex);
  AppendFixed(__builtin_bswap64(static_cast<uint64_t>(due) ^ kSign), bytes);
  return bytes.append(key);
}

Record RecordOf(std::string_view key, std::string_view stored) {
  const auto due = TakeFixed<int64_t>(stored);
  return {key, stored, due};
}

/// A Bloom filter of a fixed size. Most keys that are looked for are new, and it spares the
/// database most of those until some tens of millions have been added.
class KeysSeen {
 public:
  void Add(size_t hash) { words_[hash % kWords] |= BitsOf(hash); }
  bool MayHave(size_t hash) const { return (~words_[hash % kWords] & BitsOf(hash)) == 0; }

 private:
  static constexpr size_t kWords = 1 << 20;

  static uint64_t BitsOf(size_t hash) {
    uint64_t bits = 0;
    for (const int shift : {20, 26, 32, 38}) bits |= uint64_t{1} << (hash >> shift) % 64;
    return bits;
  }

  std::vector<uint64_t> words_ = std::vector<uint64_t>(kWords);
};

}  // namespace

class Spill::Database {
 public:
  KeysSeen seen;

  Database() {
    rocksdb_options_t* options = ROCKSDB(options_create)();
    ROCKSDB(options_set_create_if_missing)(options, 1);
    ROCKSDB(options_optimize_for_point_lookup)(options, /*block_cache_size_mb=*/8);
    ROCKSDB(options_set_write_buffer_size)(options, 12 << 20);
    // A lone writer goes on from its last place in the table, and does not search from the top.
    ROCKSDB(options_set_allow_concurrent_memtable_write)(options, 0);
    ROCKSDB(writeoptions_disable_WAL)(writes_, 1);
    database_ = ROCKSDB(open)(options, folder_.c_str(), &failure_);
    ROCKSDB(options_destroy)(options);
    ThrowIfFailed();
  }

  ~Database() {
    ROCKSDB(close)(database_);
    ROCKSDB(readoptions_destroy)(reads_);
    ROCKSDB(writeoptions_destroy)(writes_);
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  void Put(std::string_view key, std::string_view value) {
    ROCKSDB(put)(database_, writes_, key.data(), key.size(), value.data(), value.size(), &failure_);
    ThrowIfFailed();
  }

  void Delete(std::string_view key) {
    ROCKSDB(delete)(database_, writes_, key.data(), key.size(), &failure_);
    ThrowIfFailed();
  }

  std::optional<std::string> Get(std::string_view key) {
    size_t size = 0;
    const std::unique_ptr<char, void (*)(void*)> value(
        ROCKSDB(get)(database_, reads_, key.data(), key.size(), &size, &failure_), ROCKSDB(free));
    ThrowIfFailed();
    return value ? std::optional(std::string(value.get(), size)) : std::nullopt;
  }

  /// Visits the keys from `start` on that begin as it does, until `visit` says false.
  void Scan(std::string_view start,
            const std::function<bool(std::string_view, std::string_view)>& visit) {
    const std::unique_ptr<rocksdb_iterator_t, void (*)(rocksdb_iterator_t*)> at(
        ROCKSDB(create_iterator)(database_, reads_), ROCKSDB(iter_destroy));
    const char kind = start[0];
    for (ROCKSDB(iter_seek)(at.get(), start.data(), start.size()); ROCKSDB(iter_valid)(at.get());
         ROCKSDB(iter_next)(at.get())) {
      size_t key_size = 0, value_size = 0;
      const char* key = ROCKSDB(iter_key)(at.get(), &key_size);
      const char* value = ROCKSDB(iter_value)(at.get(), &value_size);
      if (key[0] != kind || !visit({key, key_size}, {value, value_size})) break;
    }
    ROCKSDB(iter_get_error)(at.get(), &failure_);
    ThrowIfFailed();
  }

 private:
  void ThrowIfFailed() {
    if (!failure_) return;
    const std::string why = failure_;
    ROCKSDB(free)(std::exchange(failure_, nullptr));
    throw Error(storage::kStorageError, "cannot spill state to {}: {}", folder_.string(), why)
        .Hint("make room there, set TMPDIR to another folder, or raise --memory");
  }

  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("headrace-state-" + NewUuid());
  rocksdb_readoptions_t* reads_ = ROCKSDB(readoptions_create)();
  rocksdb_writeoptions_t* writes_ = ROCKSDB(writeoptions_create)();
  rocksdb_t* database_ = nullptr;
  char* failure_ = nullptr;
};

Spill::Spill() : database_(std::make_unique<Database>()) {}
Spill::~Spill() = default;

void Spill::Put(const Record& record) {
  std::string stored;
  AppendFixed(record.due, stored);
  database_->seen.Add(KeyHash(record.key));
  database_->Put(EntryKey(record.key), stored.append(*record.value));
  if (record.due == kNever) return;
  std::string index_key = IndexKey(record.due, record.key);
  database_->Put(index_key, "");
  if (earliest_ == kNever || index_key < index_start_) index_start_ = std::move(index_key);
  earliest_ = std::min(earliest_, record.due);
}

void Spill::Take(std::string_view key, const Taker& take) {
  if (!database_->seen.MayHave(KeyHash(key))) return;
  const std::string entry_key = EntryKey(key);
  const std::optional<std::string> stored = database_->Get(entry_key);
  if (!stored) return;
  const Record record = RecordOf(key, *stored);
  database_->Delete(entry_key);
  if (record.due != kNever) database_->Delete(IndexKey(record.due, key));
  take(record);
}

void Spill::TakeEarliest(const Taker& take) {
  size_t taken = 0;
  earliest_ = kNever;
  database_->Scan(index_start_, [&](std::string_view index_key, std::string_view) {
    std::string_view key = index_key.substr(1);
    const auto due = static_cast<int64_t>(__builtin_bswap64(TakeFixed<uint64_t>(key)) ^ kSign);
    if (++taken <= kTakenAtOnce) return Take(key, take), true;
    earliest_ = due;
    index_start_ = index_key;
    return false;
  });
}

void Spill::ForEach(const Taker& visit) {
  database_->Scan({&kEntry, 1}, [&](std::string_view key, std::string_view stored) {
    visit(RecordOf(key.substr(2), stored));
    return true;
  });
}

}  // namespace headrace::state
