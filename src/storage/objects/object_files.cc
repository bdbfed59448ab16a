#include "storage/objects/object_files.h"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/scheduler.h"

namespace headrace::storage {
namespace {

/// The first and the last block are small, as many readers want only a header or a footer.
constexpr int64_t kEdgeBytes = 256 << 10;
constexpr int64_t kBlockBytes = 4 << 20;
constexpr size_t kBlocksAhead = 4;
constexpr size_t kBlocksKeptMax = 16;

constexpr size_t kPartBytes = 8 << 20;
constexpr size_t kPartsUnderWayMax = 3;

class ObjectReader final : public ReadableFile {
 public:
  ObjectReader(Bucket& bucket, std::string key)
      : bucket_(bucket), key_(std::move(key)), head_(bucket.Get(key_, 0, kEdgeBytes)) {
    const int64_t tail = Size() > kBlockBytes ? Size() - kEdgeBytes : Size();
    for (int64_t start = kEdgeBytes; start < tail; start += kBlockBytes) starts_.push_back(start);
    if (tail < Size()) starts_.push_back(tail);
    starts_.push_back(Size());
    touched_.resize(starts_.size());
  }

  int64_t Size() const override { return head_.whole_size; }

  void ReadAt(int64_t offset, std::span<char> buffer) const override {
    const int64_t end = offset + std::ssize(buffer);
    if (end > Size())
      throw Error(kStorageError, "{} ends early, at byte {}", bucket_.UrlOf(key_), Size());
    const auto copy = [&](const std::string& bytes, int64_t start) {
      const size_t count = bytes.copy(buffer.data(), buffer.size(), offset - start);
      buffer = buffer.subspan(count);
      offset += static_cast<int64_t>(count);
    };
    if (offset < std::ssize(head_.bytes)) {
      copy(head_.bytes, 0);
      if (offset > kEdgeBytes / 2) head_read_ = true;
    }
    while (offset < end) {
      const size_t block = std::ranges::upper_bound(starts_, offset) - starts_.begin() - 1;
      copy(Take(block, offset, end)->Get(), starts_[block]);
    }
  }

 private:
  using Request = std::shared_ptr<const BackgroundCall<std::string>>;

  struct Block {
    Request bytes;
    int64_t unread = 0;
    uint64_t last_use = 0;
  };

  Block& Fetch(size_t block) const {
    Block& entry = blocks_[block];
    entry.last_use = ++uses_;
    if (entry.bytes) return entry;
    entry.unread = starts_[block + 1] - starts_[block];
    entry.bytes = std::make_shared<BackgroundCall<std::string>>([this, block, size = entry.unread] {
      return bucket_.Get(key_, starts_[block], size, head_.tag).bytes;
    });
    return entry;
  }

  /// The block in which a read of [offset, end) begins.
  Request Take(size_t block, int64_t offset, int64_t end) const {
    std::vector<Block> dropped;  // They wait for their requests, once the lock is free.
    const std::lock_guard lock(mutex_);
    const bool is_first_use = !touched_[block];
    // Who reads the middle of a small object is likely to read most of it, in any order.
    const bool is_small = starts_.size() <= kBlocksAhead + 3;
    const bool in_order = is_small || (block == 0 ? head_read_.load() : touched_[block - 1]);
    touched_[block] = true;
    Block& entry = Fetch(block);
    Request bytes = entry.bytes;
    entry.unread -= std::min(end, starts_[block + 1]) - offset;
    // A footer is read again and again.
    if (!is_small && entry.unread <= 0 && block + 2 < starts_.size()) blocks_.erase(block);
    for (size_t next = block + 1; next <= block + kBlocksAhead && next + 1 < starts_.size();
         ++next) {
      if (starts_[next] < end || (is_first_use && in_order && !touched_[next])) Fetch(next);
    }
    while (blocks_.size() > kBlocksKeptMax) {
      const auto oldest = std::ranges::min_element(
          blocks_, {}, [](const auto& kept) { return kept.second.last_use; });
      dropped.push_back(std::move(blocks_.extract(oldest).mapped()));
    }
    return bytes;
  }

  Bucket& bucket_;
  std::string key_;
  ObjectBytes head_;
  /// Where each block after the head starts, and then the size.
  std::vector<int64_t> starts_;
  mutable std::atomic<bool> head_read_ = false;
  mutable std::mutex mutex_;
  mutable std::vector<bool> touched_;
  mutable uint64_t uses_ = 0;
  mutable std::map<size_t, Block> blocks_;
};

class ObjectWriter final : public WritableFile {
 public:
  ObjectWriter(Bucket& bucket, std::string key) : bucket_(bucket), key_(std::move(key)) {}

  ~ObjectWriter() override {
    under_way_.clear();
    if (upload_) bucket_.AbortUpload(*upload_);
  }

  void Append(std::string_view bytes) override {
    while (!bytes.empty()) {
      // Some stores want parts of one size, and all want at most 10,000.
      const size_t room = kPartBytes * (1 + PartsSent() / 1000) - pending_.size();
      pending_ += bytes.substr(0, room);
      if (bytes.size() < room) return;
      bytes.remove_prefix(room);
      SendPart();
    }
  }

  void Finish() override {
    if (!upload_) {
      bucket_.Put(key_, pending_);
      return;
    }
    if (!pending_.empty()) SendPart();
    AwaitParts(0);
    bucket_.FinishUpload(*upload_, parts_);
    upload_.reset();
  }

 private:
  size_t PartsSent() const { return parts_.size() + under_way_.size(); }

  void SendPart() {
    if (!upload_) upload_ = bucket_.StartUpload(key_);
    AwaitParts(kPartsUnderWayMax - 1);
    const int number = static_cast<int>(PartsSent()) + 1;
    under_way_.emplace_back([this, number, bytes = std::exchange(pending_, {})] {
      return bucket_.PutPart(*upload_, number, bytes);
    });
  }

  void AwaitParts(size_t left) {
    for (; under_way_.size() > left; under_way_.pop_front())
      parts_.push_back(under_way_.front().Get());
  }

  Bucket& bucket_;
  std::string key_;
  std::string pending_;
  std::optional<StoreClient::Upload> upload_;
  std::vector<std::string> parts_;
  std::deque<BackgroundCall<std::string>> under_way_;
};

}  // namespace

std::unique_ptr<ReadableFile> ReadObject(Bucket& bucket, std::string key) {
  return std::make_unique<ObjectReader>(bucket, std::move(key));
}

std::unique_ptr<WritableFile> WriteObject(Bucket& bucket, std::string key) {
  return std::make_unique<ObjectWriter>(bucket, std::move(key));
}

}  // namespace headrace::storage
