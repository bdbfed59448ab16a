#include "pipeline/update/event_log.h"

#include <gtest/gtest.h>

#include <semaphore>

#include "delta/scan.h"
#include "pipeline/update/events.h"
#include "support/memory_file_system.h"

namespace headrace::testing {
namespace {

TEST(EventLog, TakesEventsWhileItsCommitWaits) {
  const auto files = std::make_shared<MemoryFileSystem>();
  warehouse::Warehouse warehouse(files, "/warehouse", {}, {.threads = 2});
  const pipeline::Definition definition{{.name = "test"}};
  pipeline::EventLog events(warehouse, definition, "id");
  events.AddCommitted(pipeline::UpdateEvent("RUNNING"), "flow", 1);

  std::binary_semaphore is_writing(0), may_go_on(0);
  files->fault_of = [&, first = files->calls](int call) {
    if (call == first) {
      is_writing.release();
      may_go_on.acquire();
    }
    return MemoryFileSystem::Fault::kNone;
  };
  BackgroundTask flush([&] { events.Flush(); }, BackgroundTask::Kind::kWaits);
  is_writing.acquire();
  events.AddCommitted(pipeline::UpdateEvent("RUNNING"), "flow", 2);
  may_go_on.release();
  flush.Wait();
  EXPECT_EQ(events.LastWritten("flow"), 1);
  EXPECT_EQ(events.LastAdded("flow"), 2);

  events.Flush();
  EXPECT_EQ(events.LastWritten("flow"), 2);
  const delta::SnapshotPtr table = warehouse.EventLogOf("test")->Latest();
  EXPECT_EQ(delta::ScanTable(warehouse.engine(), table, {})->EstimateRows(), 2);
}

}  // namespace
}  // namespace headrace::testing
