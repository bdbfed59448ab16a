// What keeps commits and reads cheap as a table's files and its log grow.

#include <gmock/gmock.h>

#include <future>
#include <latch>

#include "base/log.h"
#include "delta/change_feed.h"
#include "delta/definition.h"
#include "delta/history.h"
#include "delta/properties.h"
#include "kernel/parquet_writer.h"
#include "storage/forwarding_file_system.h"
#include "support/memory_file_system.h"
#include "support/tables.h"

namespace headrace::delta {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// Tells a test of a call before it takes effect.
class WatchedFiles final : public storage::ForwardingFileSystem {
 public:
  using ForwardingFileSystem::ForwardingFileSystem;

  std::unique_ptr<storage::ReadableFile> Open(const std::string& path) override {
    on_open(path);
    return ForwardingFileSystem::Open(path);
  }
  bool PutIfAbsent(const std::string& path, std::string_view bytes) override {
    if (path.ends_with(".checkpoint.parquet")) on_checkpoint();
    return ForwardingFileSystem::PutIfAbsent(path, bytes);
  }

  std::function<void(const std::string&)> on_open = [](const std::string&) {};
  std::function<void()> on_checkpoint = [] {};

 private:
  std::string Forward(const std::string& path) override { return path; }
};

class LargeTables : public ::testing::Test {
 protected:
  void Create(const Options& properties = {}) {
    Definition definition{{{"n", TypeId::kLong}}};
    definition.properties = properties;
    Commit(*log_, {nullptr, "CREATE", Define(nullptr, definition)});
  }

  void Append(int commits) {
    for (int i = 0; i < commits; ++i) {
      const SnapshotPtr base = log_->Latest();
      const DataFile file{std::to_string(base->version + 1)};
      Commit(*log_, {base, "WRITE", {.adds = {std::make_shared<DataFile>(file)}}});
    }
  }

  /// Commits up to version 10, whose checkpoint then waits for `release_` just before its put.
  void HoldACheckpoint() {
    files_->on_checkpoint = [this] {
      if (is_held_.try_wait()) return;
      is_held_.count_down();
      release_.wait();
    };
    Create();
    Append(10);
    is_held_.wait();
  }

  std::vector<int64_t> Checkpoints() const {
    const LogListing listing(*files_, "/t/_delta_log");
    const auto versions = std::views::keys(listing.checkpoints);
    return {versions.begin(), versions.end()};
  }

  /// The versions whose commits `action` opens.
  std::set<int64_t> CommitsOpenedBy(const std::function<void()>& action) {
    std::set<int64_t> versions;
    log_->AwaitCheckpoints();
    files_->on_open = [&](const std::string& path) {
      if (path.ends_with(".json"))
        versions.insert(std::stoll(std::string(storage::BaseName(path))));
    };
    action();
    files_->on_open = [](const std::string&) {};
    return versions;
  }

  std::latch is_held_{1};
  std::latch release_{1};
  std::vector<std::string> warnings_;
  WarningHandler handler_{[this](const std::string& text) { warnings_.push_back(text); }};
  std::shared_ptr<WatchedFiles> files_ =
      std::make_shared<WatchedFiles>(std::make_shared<testing::MemoryFileSystem>());
  kernel::Engine engine_{files_, {.threads = 2}};
  std::unique_ptr<Log> log_ = std::make_unique<Log>(engine_, "/t");
};

TEST_F(LargeTables, CommitsGoOnBesideACheckpointAndOnlyTheLatestFollowsIt) {
  HoldACheckpoint();
  Append(25);
  // What a process that is killed now leaves.
  EXPECT_THAT(Checkpoints(), IsEmpty());
  EXPECT_EQ(Log(engine_, "/t").Latest()->files.size(), 35);
  release_.count_down();
  log_.reset();
  EXPECT_THAT(Checkpoints(), ElementsAre(10, 30));
  EXPECT_EQ(Log(engine_, "/t").Latest()->files.size(), 35);
}

TEST_F(LargeTables, AFailedCheckpointIsAWarningAndTheNextOneIsWritten) {
  files_->on_checkpoint = [] { throw Error(storage::kStorageError, "no room"); };
  Create();
  Append(10);
  log_->AwaitCheckpoints();
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("is whole but got no checkpoint: no room")));
  files_->on_checkpoint = [] {};
  Append(10);
  log_->AwaitCheckpoints();
  EXPECT_THAT(Checkpoints(), ElementsAre(20));
  EXPECT_EQ(Log(engine_, "/t").Latest()->files.size(), 20);
}

TEST_F(LargeTables, ALateCheckpointDoesNotBringADroppedTableBack) {
  HoldACheckpoint();
  Append(10);
  files_->RemoveTree("/t");
  release_.count_down();
  log_->AwaitCheckpoints();
  EXPECT_FALSE(files_->Stat("/t"));
  EXPECT_THAT(warnings_, IsEmpty());
}

TEST_F(LargeTables, ALateCheckpointDoesNotPassForThatOfANewTable) {
  HoldACheckpoint();
  files_->RemoveTree("/t");
  Create();
  Append(1);
  release_.count_down();
  log_->AwaitCheckpoints();
  EXPECT_EQ(Log(engine_, "/t").Latest()->version, 1);
}

TEST_F(LargeTables, CheckpointsOfManyFilesKeepTheirOrderAndEarlierTombstones) {
  Create();
  Files adds;
  for (int i = 0; i < 2500; ++i)
    adds.push_back(std::make_shared<DataFile>(DataFile{fmt::format("f{}", 2500 - i)}));
  Commit(*log_, {log_->Latest(), "WRITE", {.adds = adds}});
  Commit(*log_, {log_->Latest(), "DELETE", {.removes = {adds.begin(), adds.begin() + 1100}}});
  log_->AwaitCheckpoints();
  Commit(*log_, {log_->Latest(), "RESTORE", {.adds = {adds[0]}}});
  Append(7);
  log_->AwaitCheckpoints();
  ASSERT_THAT(Checkpoints(), ElementsAre(2, 10));
  Log reader(engine_, "/t");
  const SnapshotPtr read = reader.Latest(), written = log_->Latest();
  EXPECT_TRUE(std::ranges::equal(read->files, written->files, {}, &DataFile::uri, &DataFile::uri));
  EXPECT_TRUE(std::ranges::none_of(read->files, &DataFile::data_change));
  EXPECT_EQ(reader.Tombstones(10).size(), 1099);
}

TEST_F(LargeTables, AChangeFeedOpensOnlyItsOwnCommitsAndThoseSinceTheirCheckpoint) {
  Create({{kChangeFeed, "true"}, {kInCommitTimestamps, "true"}});
  Append(20);
  log_->AwaitCheckpoints();
  Append(45);
  const SnapshotPtr table = log_->Latest();
  const auto read = [&](int64_t version, bool is_first) {
    return CommitsOpenedBy([&] {
      ScanChanges(*log_, table, ChangesOf(*log_, *table, version, is_first),
                  {table->metadata.schema});
    });
  };
  EXPECT_THAT(read(22, /*is_first=*/true), ElementsAre(21, 22));
  EXPECT_THAT(read(37, /*is_first=*/false), ElementsAre(37));
}

TEST_F(LargeTables, ATimeIsFoundWithoutOpeningEveryCommit) {
  Create({{kInCommitTimestamps, "true"}});
  Append(63);
  const std::map<int64_t, int64_t> times = CommitMillis(*log_);
  ASSERT_EQ(times.size(), 64);
  for (const auto& [version, millis] : times) {
    EXPECT_LE(CommitsOpenedBy([&] { EXPECT_EQ(VersionAt(*log_, millis), version); }).size(), 8);
    EXPECT_EQ(VersionFrom(*log_, millis), version);
    EXPECT_EQ(VersionFrom(*log_, millis + 1), version + 1);
    EXPECT_THAT(CommitMillis(*log_, version, version), ElementsAre(std::pair(version, millis)));
  }
}

TEST_F(LargeTables, AScanReadsFootersAtTheSameTime) {
  Create();
  const SnapshotPtr table = log_->Latest();
  const Schema& schema = table->metadata.schema;
  Files files;
  for (const int64_t n : {1, 2}) {
    std::string bytes;
    kernel::ParquetWriter writer(schema, "snappy", [&](std::string_view part) { bytes += part; });
    writer.Append(kernel::BatchesOf({TypeId::kLong}, testing::Rows{{n}}).at(0));
    writer.Finish();
    files_->Put(fmt::format("/t/{}", n), bytes);
    // Only the footer of a large file is read beforehand.
    files.push_back(
        std::make_shared<DataFile>(DataFile{.uri = std::to_string(n), .size = 1 << 20}));
  }
  std::promise<void> second_is_opened;
  files_->on_open = [&](const std::string& path) {
    if (path == "/t/2") return second_is_opened.set_value();
    EXPECT_EQ(second_is_opened.get_future().wait_for(std::chrono::minutes(1)),
              std::future_status::ready);
  };
  const kernel::TablePtr scan = ScanFiles(engine_, table, WholeFiles(files), {schema});
  const auto splits = scan->Splits({{0}, {{0, kernel::Predicate::Test::kIn, {int64_t{2}}}}});
  ASSERT_EQ(splits.size(), 1);
  EXPECT_THAT(testing::Drain(*splits[0].open()), ElementsAre(ElementsAre(Value(int64_t{2}))));
}

}  // namespace
}  // namespace headrace::delta
