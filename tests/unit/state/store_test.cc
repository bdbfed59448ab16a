#include "state/store.h"

#include <gtest/gtest.h>

#include <random>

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

}  // namespace
}  // namespace headrace::state
