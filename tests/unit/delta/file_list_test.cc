#include "delta/file_list.h"

#include <gtest/gtest.h>

#include <random>
#include <thread>

namespace headrace::delta {
namespace {

FilePtr Named(const std::string& uri) { return std::make_shared<DataFile>(DataFile{uri}); }

/// Few enough keys that edits often meet one that is there.
Files RandomFiles(std::mt19937& random, size_t count_max) {
  Files files(random() % (count_max + 1));
  for (FilePtr& file : files) {
    DataFile made{.uri = std::to_string(random() % 60),
                  .time_millis = static_cast<int64_t>(random() % 1000)};
    if (random() % 4 == 0) made.deleted = {"u", std::to_string(random() % 2)};
    if (random() % 30 != 0) made.base_row_id = 0;
    file = std::make_shared<DataFile>(made);
  }
  return files;
}

Files PlainlyWith(Files files, const Files& removes, const Files& adds) {
  for (const FilePtr& file : removes)
    std::erase_if(files, [&](const FilePtr& held) { return held->Key() == file->Key(); });
  for (const FilePtr& file : adds) {
    const auto held = std::ranges::find(files, file->Key(), &DataFile::Key);
    (held == files.end() ? files.emplace_back() : *held) = file;
  }
  return files;
}

void ExpectHolds(const FileList& list, const Files& files) {
  int64_t latest = INT64_MIN;
  bool all_have_ids = true;
  for (const FilePtr& file : files) {
    latest = std::max(latest, file->time_millis);
    all_have_ids &= file->base_row_id.has_value();
  }
  EXPECT_EQ(list.size(), files.size());
  EXPECT_EQ(list.LatestMillis(), latest);
  EXPECT_EQ(list.AllHaveRowIds(), all_have_ids);
  EXPECT_EQ(list.vector(), files);
}

TEST(FileLists, AgreeWithVectorsAndKeepEveryEarlierVersion) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::vector<std::pair<FileList, Files>> versions(1);
    for (int edit = 0; edit < 100; ++edit) {
      const auto [list, files] =
          random() % 4 == 0 ? versions[random() % versions.size()] : versions.back();
      const size_t count_max = random() % 8 == 0 ? 100 : 4;
      const Files removes = RandomFiles(random, count_max), adds = RandomFiles(random, count_max);
      versions.emplace_back(list.With(removes, adds), PlainlyWith(files, removes, adds));
    }
    // Only now, so that no list has made its vector before another was derived from it.
    for (const auto& [list, files] : versions) ExpectHolds(list, files);
  }
}

TEST(FileLists, KnowAFileByItsDecodedPath) {
  EXPECT_TRUE(FileList().With({}, {Named("a%20b")}).With({Named("a b")}, {}).empty());
}

TEST(FileLists, AnEditSharesTheOtherFiles) {
  Files files;
  for (int i = 0; i < 20'000; ++i) files.push_back(Named(std::to_string(i)));
  const auto references = [&] {
    int64_t count = 0;
    for (const FilePtr& file : files) count += file.use_count();
    return count;
  };
  const FileList list = FileList().With({}, files);
  const int64_t before = references();
  const FileList next = list.With({files[10'000]}, {Named("new")});
  EXPECT_EQ(next.size(), files.size());
  EXPECT_LT(references() - before, 200);
}

TEST(FileLists, ThreadsReadAndExtendOneList) {
  std::mt19937 random(1);
  const Files files = PlainlyWith({}, {}, RandomFiles(random, 500));
  const FileList list = FileList().With({}, files);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&, own = RandomFiles(random, 20)] {
      ExpectHolds(list.With({}, own), PlainlyWith(files, {}, own));
      ExpectHolds(list, files);
    });
  }
}

}  // namespace
}  // namespace headrace::delta
