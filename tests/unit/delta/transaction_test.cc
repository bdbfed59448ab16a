#include "delta/transaction.h"

#include <gmock/gmock.h>

#include "delta/definition.h"
#include "support/fixtures.h"
#include "support/memory_file_system.h"

namespace headrace::delta {
namespace {

using testing::ErrorOf;
using ::testing::HasSubstr;

class Transactions : public ::testing::Test {
 protected:
  static Transaction Adding(const SnapshotPtr& base, const std::string& name) {
    return {base, "WRITE", {.adds = {std::make_shared<DataFile>(DataFile{name})}}};
  }

  std::shared_ptr<testing::MemoryFileSystem> files_ = std::make_shared<testing::MemoryFileSystem>();
  kernel::Engine engine_{files_, {}};
  Log ours_{engine_, "/t"};
  Log theirs_{engine_, "/t"};
  SnapshotPtr base_ = Commit(ours_, {nullptr, "CREATE", Define(nullptr, {{{"n", TypeId::kInt}}})});
};

TEST_F(Transactions, AppendGoesOnTopOfOtherWriters) {
  Commit(theirs_, Adding(base_, "a"));
  const SnapshotPtr after = Commit(ours_, Adding(base_, "b"));
  EXPECT_EQ(after->version, 2);
  EXPECT_EQ(after->files.size(), 2);
}

TEST_F(Transactions, ChangeThatReadTheRowsConflictsWithAnAppend) {
  Commit(theirs_, Adding(base_, "a"));
  Transaction overwrite = Adding(base_, "b");
  overwrite.RemoveAll();
  EXPECT_THAT(ErrorOf([&] { Commit(ours_, overwrite); }),
              HasSubstr("another writer changed its rows"));
}

TEST_F(Transactions, TwoRunsOfOneFlowConflict) {
  Transaction epoch = Adding(base_, "a");
  epoch.actions.apps["flow"] = {0};
  Commit(theirs_, epoch);
  EXPECT_THAT(ErrorOf([&] { Commit(ours_, epoch); }), HasSubstr("ran the same flow"));
}

TEST_F(Transactions, NothingIsCommittedToADroppedTable) {
  files_->RemoveTree("/t");
  EXPECT_THAT(ErrorOf([&] { Commit(ours_, Adding(base_, "a")); }), HasSubstr("dropped"));
  EXPECT_EQ(theirs_.Find(), nullptr);
}

TEST_F(Transactions, CheckpointKeepsFilesAndAppVersions) {
  for (int i = 1; i <= 10; ++i) {
    Transaction epoch = Adding(base_, std::to_string(i));
    epoch.actions.apps["flow"] = {i};
    if (i == 5) epoch.RemoveAll();
    base_ = Commit(ours_, epoch);
  }
  ours_.AwaitCheckpoints();
  for (const auto& [version, file] : ours_.List().commits) files_->Remove(file.path);
  const SnapshotPtr read = theirs_.Latest();
  EXPECT_EQ(read->metadata, base_->metadata);
  EXPECT_EQ(read->VersionOf("flow"), 10);
  EXPECT_EQ(read->files.size(), 6);
  EXPECT_EQ(theirs_.Tombstones(10).size(), 4);
}

TEST_F(Transactions, UnknownFeaturesAreRefusedByName) {
  base_ = Commit(ours_, {base_, "UPGRADE", {.protocol = Protocol{1, 7, {}, {"forWriters"}}}});
  EXPECT_THAT(ErrorOf([&] { Commit(ours_, Adding(base_, "a")); }), HasSubstr("`forWriters`"));
  ours_.TryCommit(base_, {.protocol = Protocol{3, 7, {"forReaders"}, {"forReaders"}}});
  EXPECT_THAT(ErrorOf([&] { theirs_.Latest(); }), HasSubstr("`forReaders`"));
}

}  // namespace
}  // namespace headrace::delta
