#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// All that a module with a vendor's SDK shares with the program that loads it.
namespace headrace::storage {

/// What a client throws. Its status has the meaning that it has in S3.
struct StoreFailure {
  static constexpr int kNoAnswer = 0, kBadRequest = 400, kDenied = 403, kNotFound = 404,
                       kConditionFailed = 412, kBadRange = 416, kBusy = 503;

  int status = kNoAnswer;
  std::string code;
  std::string message;
  bool lacks_bucket = false;
};

struct ObjectInfo {
  std::string key;
  int64_t size = 0;
  int64_t modified_micros = 0;
  /// Changes when the bytes do.
  std::string tag;
  /// The id given to the write that made it. Only Head tells it.
  std::string write_id;
};

/// Some bytes of an object.
struct ObjectBytes {
  int64_t whole_size = 0;
  std::string tag;
  std::string bytes;
};

struct ListingPage {
  std::vector<ObjectInfo> objects;
  /// Each ends with a slash.
  std::vector<std::string> folders;
  /// Empty on the last page.
  std::string next;
};

struct PutCondition {
  bool absent = false;
  /// Unless empty, the tag that the object must have.
  std::string tag;
};

/// One bucket or container. Each call is one request, never repeated. Safe to share among threads.
class StoreClient {
 public:
  virtual ~StoreClient() = default;

  virtual ObjectInfo Head(const std::string& key) = 0;
  /// Fewer than `size` bytes only at the object's end. `tag`, unless empty, must be its tag.
  virtual ObjectBytes Get(const std::string& key, int64_t offset, int64_t size,
                          const std::string& tag) = 0;
  /// The keys that start with `prefix`, each up to its next slash. Those up to `after` may be left
  /// out.
  virtual ListingPage List(const std::string& prefix, const std::string& after,
                           const std::string& page, int count_max) = 0;
  /// Returns the new tag.
  virtual std::string Put(const std::string& key, std::string_view bytes,
                          const std::string& write_id, const PutCondition& condition) = 0;
  virtual void Delete(const std::string& key) = 0;

  struct Upload {
    std::string key;
    std::string write_id;
    std::string id;
  };
  /// Returns the upload's id.
  virtual std::string StartUpload(const std::string& key, const std::string& write_id) = 0;
  /// Parts count from 1. Returns what FinishUpload knows the part by.
  virtual std::string PutPart(const Upload& upload, int number, std::string_view bytes) = 0;
  virtual void FinishUpload(const Upload& upload, const std::vector<std::string>& parts) = 0;
  virtual void AbortUpload(const Upload& upload) = 0;
};

struct QueueMessage {
  std::string body;
  std::string receipt;
};

/// One SQS queue, with calls as those of StoreClient.
class QueueClient {
 public:
  virtual ~QueueClient() = default;
  /// How long the queue keeps a message.
  virtual int64_t RetentionSeconds() = 0;
  /// At most ten messages, or none after a second.
  virtual std::vector<QueueMessage> Receive() = 0;
  /// At most ten.
  virtual void Delete(const std::vector<std::string>& receipts) = 0;
  /// Lets at most ten be received again.
  virtual void Release(const std::vector<std::string>& receipts) = 0;
};

inline constexpr const char* kAwsModule = "libheadrace-aws.so";
inline constexpr const char* kAzureModule = "libheadrace-azure.so";

/// What modules export, with C linkage. `certificates` is the file of those to trust, and the
/// caller owns the result.
using OpenStore = StoreClient*(const std::string& authority, const std::string& certificates);
using OpenQueue = QueueClient*(const std::string& url, const std::string& region,
                               const std::string& certificates);

}  // namespace headrace::storage
