#include "storage/objects/lease.h"

#include "base/backoff.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "base/uuid.h"

namespace headrace::storage {
namespace {

// Then a line each: the holder, the term in milliseconds, and when it ends, or 0 once given up.
constexpr std::string_view kHeading = "headrace lease 1";
constexpr int64_t kRecordBytesMax = 4096;

}  // namespace

struct Lease::Record {
  std::string tag;
  std::string holder;
  std::chrono::milliseconds term;
  int64_t expires_millis;
};

Lease::Lease(Bucket& bucket, std::string key, std::chrono::milliseconds term)
    : bucket_(bucket), key_(std::move(key)), term_(term), holder_(NewUuid()) {}

std::unique_ptr<Lease> Lease::Take(Bucket& bucket, const std::string& key,
                                   std::chrono::milliseconds term) {
  auto lease = std::make_unique<Lease>(bucket, key, term);
  if (!lease->Acquire()) return nullptr;
  lease->renewer_ = std::jthread(std::bind_front(&Lease::KeepRenewing, lease.get()));
  return lease;
}

Lease::~Lease() {
  renewer_ = {};
  try {
    if (!tag_.empty()) bucket_.Put(key_, Text(0), {.tag = tag_});
  } catch (const Error&) {  // It runs out by itself.
  }
}

std::string Lease::Text(int64_t expires_millis) const {
  return fmt::format("{}\n{}\n{}\n{}\n", kHeading, holder_, term_.count(), expires_millis);
}

Lease::Record Lease::Read() const {
  const ObjectBytes object = bucket_.Get(key_, 0, kRecordBytesMax);
  // A warehouse that was copied from a disk has an empty file here.
  if (object.bytes.empty()) return {bucket_.Put(key_, Text(0)).value(), "", {}, 0};
  const std::vector<std::string> lines = SplitText(object.bytes, '\n');
  if (lines.size() < 4 || lines[0] != kHeading || !ParseInt(lines[2]) || !ParseInt(lines[3])) {
    throw Error("LEASE_UNREADABLE", "{} is damaged, or from a later version of Headrace",
                bucket_.UrlOf(key_))
        .Hint("if no update is running, remove it");
  }
  return {object.tag, lines[1], std::chrono::milliseconds(*ParseInt(lines[2])),
          *ParseInt(lines[3])};
}

bool Lease::Write(const PutCondition& condition) {
  const int64_t now = NowMillis();
  tag_ = bucket_.Put(key_, Text(now + term_.count()), condition).value_or("");
  // The last third of the term allows for clocks that differ.
  sure_until_millis_ = tag_.empty() ? 0 : now + term_.count() * 2 / 3;
  return !tag_.empty();
}

bool Lease::Acquire() {
  if (Write({.absent = true})) {
    const std::string text = Text(NowMillis() + term_.count());
    try {
      bucket_.CheckRefuses(key_, text, {.absent = true});
      bucket_.CheckRefuses(key_, text, {.tag = "\"0\""});
    } catch (const Error& error) {
      // Only the maker of the object checks, so the next process must make it again.
      if (error.Is(kIgnoresConditions)) tag_.clear(), bucket_.Delete(key_);
      throw;
    }
    return true;
  }
  const Record first = Read();
  const auto deadline = std::chrono::steady_clock::now() + first.term;
  Record record = first;
  while (record.expires_millis > NowMillis() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(first.term / 20);
    record = Read();
    if (record.tag != first.tag && record.expires_millis != 0) return false;
  }
  was_seized_ = record.expires_millis != 0;
  return Write({.tag = record.tag});
}

void Lease::Renew() {
  const std::lock_guard lock(mutex_);
  if (tag_.empty() || Write({.tag = tag_})) return;
  // A renewal that failed may have landed.
  if (const Record record = Read(); record.holder == holder_) Write({.tag = record.tag});
}

void Lease::Confirm() {
  if (NowMillis() < sure_until_millis_) return;
  Renew();
  if (sure_until_millis_ != 0) return;
  throw Error(kLeaseLost, "the lease {} ran out, and another process has taken it",
              bucket_.UrlOf(key_));
}

void Lease::KeepRenewing(const std::stop_token& stop) {
  while (SleepFor(term_ / 4, stop)) {
    try {
      Renew();
    } catch (const Error&) {  // Confirm tells of it, should it last.
    }
  }
}

}  // namespace headrace::storage
