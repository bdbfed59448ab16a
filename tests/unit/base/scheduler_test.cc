#include "base/scheduler.h"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>

#include "base/error.h"

namespace headrace {
namespace {

TEST(Scheduler, RunsEachTaskOnceWithinItsSlots) {
  SetThreadCount(3);
  std::atomic<int> running = 0, calls = 0;
  ParallelFor(20, [&](size_t) {
    ParallelFor(20, [&](size_t) {
      EXPECT_LE(++running, 3);
      ++calls;
      std::this_thread::yield();
      --running;
    });
  });
  EXPECT_EQ(calls, 400);
}

TEST(Scheduler, ThrowsTheFailureOfTheLowestTask) {
  SetThreadCount(2);
  std::latch later_has_failed(1);
  try {
    ParallelFor(100, [&](size_t task) {
      EXPECT_LT(task, 2U);
      task == 0 ? later_has_failed.wait() : later_has_failed.count_down();
      throw Error("FAILED", "{}", task);
    });
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.message(), "0");
  }
}

TEST(Scheduler, ATaskThatWaitsGivesUpItsSlot) {
  SetThreadCount(1);
  std::latch is_waiting(1), is_done(1);
  BackgroundTask waiter([&] {
    const BlockingScope waits;
    is_waiting.count_down();
    is_done.wait();
  });
  is_waiting.wait();
  size_t sum = 0;
  ParallelFor(4, [&](size_t task) { sum += task; });
  is_done.count_down();
  waiter.Wait();
  EXPECT_EQ(sum, 6U);
}

}  // namespace
}  // namespace headrace
