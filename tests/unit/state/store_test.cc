#include "state/store.h"

#include <gtest/gtest.h>

#include <random>

#include "kernel/parquet_writer.h"
#include "state/key_hash.h"
#include "support/memory_file_system.h"

namespace headrace::state {
namespace {

using Contents = std::map<std::string, std::pair<std::string, int64_t>>;

Contents ContentsOf(StoreView& store) {
  Contents contents;
  store.ForEach([&](const Record& record) {
    EXPECT_TRUE(contents.try_emplace(std::string(record.key), *record.value, record.due).second);
  });
  return contents;
}

/// Makes one random change to both.
void Change(std::mt19937& random, StoreView& store, Contents& model) {
  const std::string key = std::to_string(random() % 3000);
  if (const auto choice = random() % 50; choice == 0) {
    const auto time = static_cast<int64_t>(random() % 60);
    while (Entry* entry = store.FirstDue(time)) {
      ASSERT_EQ(model.erase(std::string(entry->key())), 1U);
      store.Erase(*entry);
    }
    for (const auto& [name, held] : model) ASSERT_GT(held.second, time) << name;
  } else if (choice < 8) {
    Entry* entry = store.Find(key);
    ASSERT_EQ(entry != nullptr, model.erase(key) == 1);
    if (entry) store.Erase(*entry);
  } else {
    Entry& entry = store.FindOrAdd(key);
    ASSERT_EQ(entry.value, model[key].first);
    entry.value = std::string(random() % 600, static_cast<char>(random()));
    store.Changed(entry, choice % 2 == 0 ? kNever : static_cast<int64_t>(random() % 1000));
    model[key] = {entry.value, entry.due()};
  }
}

TEST(Store, IsAMapThroughSpillsCheckpointsAndRestores) {
  for (const unsigned seed : {0U, 1U, 2U, 3U}) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const kernel::Engine engine(std::make_shared<testing::MemoryFileSystem>(), {});
    Budget budget{seed % 2 == 0 ? INT64_MAX : 200'000};
    Contents model, committed;
    std::vector<std::string> files;
    std::optional<Store> store(std::in_place, Journal::Setup{engine, "state", files, 0}, budget);
    for (int epoch = 0; epoch < 80; ++epoch) {
      const auto change_some = [&] {
        for (auto count = random() % 600; count > 0 && !HasFailure(); --count) {
          Change(random, store->whole(), model);
          store->whole().Trim();
        }
      };
      change_some();
      if (seed >= 2) store->WriteAhead(change_some);
      const Saved saved = store->Save(/*gradually=*/seed >= 2);
      saved.write();
      const bool commits = random() % 12 != 0;
      if (commits) std::tie(committed, files) = std::tie(model, saved.files);
      if (!commits || random() % 12 == 0) {
        store.emplace(Journal::Setup{engine, "state", files, epoch + 1}, budget);
        model = committed;
      }
      ASSERT_EQ(store->size(), std::ssize(model));
      ASSERT_TRUE(ContentsOf(store->whole()) == model) << "in epoch " << epoch;
    }
    EXPECT_LT(files.size(), 70U);
  }
}

void Put(StoreView& store, const std::string& key, const Contents::mapped_type& held) {
  Entry& entry = store.FindOrAdd(key);
  entry.value = held.first;
  store.Changed(entry, held.second);
}

std::vector<std::string> Commit(Store& store) {
  const Saved saved = store.Save(/*gradually=*/false);
  saved.write();
  return saved.files;
}

TEST(Store, TakesFromTheSpillOnlyWhatIsDue) {
  const kernel::Engine engine(std::make_shared<testing::MemoryFileSystem>(), {});
  Budget budget{100'000};
  Store store({engine, "state", {}, 0}, budget);
  for (int i = 0; i < 20'000; ++i)
    Put(store.whole(), std::to_string(i), {std::string(200, 'x'), i % 100});
  store.whole().Trim();
  EXPECT_GT(store.EstimateDue(99), 10'000);

  const int64_t before = budget.bytes;
  budget.bytes_max = INT64_MAX;
  int evicted = 0;
  for (; Entry* entry = store.whole().FirstDue(4); ++evicted) store.whole().Erase(*entry);
  store.whole().Trim();
  EXPECT_EQ(evicted, 1000);
  EXPECT_LE(budget.bytes, before);
}

TEST(Store, ReadsBackTheGroupsThatItHasUnloaded) {
  std::mt19937 random(1);
  const kernel::Engine engine(std::make_shared<testing::MemoryFileSystem>(), {.threads = 4});
  Budget budget{4 << 20};
  Contents model;
  std::optional<Store> store(std::in_place, Journal::Setup{engine, "state", {}, 0}, budget);
  for (int round = 0; round < 24; ++round) {
    std::array<Contents, kKeyGroups> changes;
    for (int count = round % 6 < 2 ? 5000 : 40; count > 0; --count) {
      const std::string key = std::to_string(random() % 8000);
      // Some values are stored in pieces, and an empty one stands for a removal.
      const size_t size = random() % 1500 == 0 ? (1 << 20) + random() % 2 : random() % 4 * 1000;
      changes[KeyGroupOf(KeyHash(key))][key] = {std::string(size, static_cast<char>(random())),
                                                round};
    }
    const bool is_final = round % 2 == 1;
    store->ForEachGroup(is_final, [&](size_t group, StoreView& view) {
      for (const auto& [key, held] : changes[group]) {
        const Entry* found = view.Find(key);
        EXPECT_TRUE(found ? found->value == model.at(key).first : !model.contains(key)) << key;
        held.first.empty() ? view.Erase(view.FindOrAdd(key)) : Put(view, key, held);
        view.Trim();
      }
    });
    for (const Contents& of_group : changes) {
      for (const auto& [key, held] : of_group) model[key] = held;
    }
    std::erase_if(model, [](const auto& entry) { return entry.second.first.empty(); });
    ASSERT_EQ(store->size(), std::ssize(model));
    if (round == 0) {
      EXPECT_GT(store->unloaded_bytes(), 0);
    }
    if (!is_final) continue;
    const std::vector<std::string> files = Commit(*store);
    if (round % 6 != 5) continue;
    Budget ample;
    ASSERT_TRUE(ContentsOf(Store({engine, "state", files, round}, ample).whole()) == model);
    if (round == 11) store.emplace(Journal::Setup{engine, "state", files, round}, budget);
  }
}

TEST(Store, ReadsAGroupOnlyWhenItIsUsed) {
  const kernel::Engine engine(std::make_shared<testing::MemoryFileSystem>(), {});
  Budget budget;
  Store first({engine, "state", {}, 0}, budget);
  for (int i = 0; i < 20'000; ++i) Put(first.whole(), std::to_string(i), {"value", 100 + i});

  Store store({engine, "state", Commit(first), 1}, budget);
  const int64_t all_bytes = store.unloaded_bytes();
  EXPECT_EQ(store.size(), 20'000);
  EXPECT_EQ(store.whole().earliest(), 100);
  EXPECT_EQ(store.whole().FirstDue(99), nullptr);
  EXPECT_EQ(store.peak_bytes(), 0);
  EXPECT_EQ(store.whole().Find("7")->due(), 107);
  EXPECT_EQ(store.whole().FirstDue(100)->key(), "0");
  EXPECT_LT(store.unloaded_bytes(), all_bytes);
  EXPECT_GT(store.unloaded_bytes(), all_bytes * 95 / 100);
}

TEST(Store, IndexesAJournalOfAnEarlierRelease) {
  const auto files = std::make_shared<testing::MemoryFileSystem>();
  const kernel::Engine engine(files, {});
  const Schema columns = {
      {"key", TypeId::kBinary}, {"value", TypeId::kBinary}, {"due", TypeId::kLong}};
  std::string bytes;
  kernel::ParquetWriter writer(columns, "snappy", [&](auto more) { bytes += more; });
  RowBuilder rows(kernel::FieldTypes(columns));
  for (const Value::Items& record :
       {Value::Items{"a", "1", 5}, {"b", "2", 6}, {"a", {}, 0}, {"c", "", 7}}) {
    const size_t row = rows.AddRow();
    for (size_t i = 0; i < record.size(); ++i) rows.column(i).SetValue(row, record[i]);
  }
  writer.Append(rows.Finish());
  writer.Finish();
  files->Put("state/0-old.parquet", bytes);

  Budget budget;
  Store whole({engine, "state", {"0-old.parquet"}, 1}, budget);
  EXPECT_EQ(whole.unloaded_bytes(), 0);
  const std::vector<std::string> renewed = Commit(whole);
  files->Remove("state/0-old.parquet");
  Store indexed({engine, "state", renewed, 2}, budget);
  EXPECT_GT(indexed.unloaded_bytes(), 0);
  EXPECT_EQ(ContentsOf(indexed.whole()), (Contents{{"b", {"2", 6}}, {"c", {"", 7}}}));
}

}  // namespace
}  // namespace headrace::state
