#include "storage/object_stores.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/library.h"
#include "base/log.h"
#include "base/uuid.h"
#include "storage/forwarding_file_system.h"
#include "storage/objects/lease.h"
#include "storage/objects/object_files.h"
#include "storage/objects/recent_readers.h"
#include "storage/objects/requests.h"

namespace headrace::storage {
namespace {

constexpr int kPageSize = 1000, kStatPageSize = 20;

bool IsS3(std::string_view path) { return path.starts_with("s3://") || path.starts_with("s3a://"); }

bool IsGoogle(std::string_view path) { return path.starts_with("gs://"); }

struct LeaseLock final : Lock {
  std::shared_ptr<Lease> lease;
};

class ObjectStores final : public ForwardingFileSystem {
 public:
  ObjectStores(std::shared_ptr<FileSystem> others, StoreSettings settings)
      : ForwardingFileSystem(std::move(others)), settings_(std::move(settings)) {}

  std::unique_ptr<ReadableFile> Open(const std::string& path) override {
    if (!IsInObjectStore(path)) return ForwardingFileSystem::Open(path);
    const Object object = Locate(path);
    return readers_.Open(object.bucket.UrlOf(object.key),
                         [&] { return ReadObject(object.bucket, object.key); });
  }

  /// One listing tells both of an object and of a folder.
  std::optional<FileInfo> Stat(const std::string& path) override {
    if (!IsInObjectStore(path)) return ForwardingFileSystem::Stat(path);
    const auto [bucket, key] = Touch(path);
    const std::string folder = key + "/";
    std::optional<FileInfo> found;
    bucket.List(key, "", kStatPageSize, [&](const ListingPage& page) {
      const auto object = std::ranges::find(page.objects, key, &ObjectInfo::key);
      if (key.empty() || std::ranges::count(page.folders, folder) > 0) {
        found = {.path = path, .is_directory = true};
      } else if (object != page.objects.end()) {
        found = {path, object->size, object->modified_micros};
      }
      return !found && (page.objects.empty() || page.objects.back().key < folder) &&
             (page.folders.empty() || page.folders.back() < folder);
    });
    return found;
  }

  std::vector<FileInfo> List(const std::string& directory) override {
    return IsInObjectStore(directory) ? ListAfter(directory, "")
                                      : ForwardingFileSystem::List(directory);
  }

  std::vector<FileInfo> ListAfter(const std::string& directory, const std::string& name) override {
    if (!IsInObjectStore(directory)) return ForwardingFileSystem::ListAfter(directory, name);
    const auto [bucket, key] = Touch(directory);
    const std::string prefix = key.empty() ? "" : key + "/";
    std::vector<FileInfo> entries;
    const auto add = [&](const std::string& own, FileInfo entry) {
      entry.path = JoinPath(directory, own);
      if (own > name) entries.push_back(std::move(entry));
    };
    bucket.List(prefix, name.empty() ? "" : prefix + name, kPageSize, [&](const ListingPage& page) {
      for (const ObjectInfo& object : page.objects)
        add(object.key.substr(prefix.size()), {"", object.size, object.modified_micros});
      for (const std::string& folder : page.folders) {
        const std::string own = folder.substr(prefix.size(), folder.size() - prefix.size() - 1);
        if (!own.empty() && own != "." && own != "..") {
          add(own, {.is_directory = true});
        } else {
          Warn(fmt::format("{} is no path, so its objects are not read", bucket.UrlOf(folder)));
        }
      }
      return true;
    });
    std::ranges::stable_sort(entries, {}, &FileInfo::path);
    // Azure, and Hadoop's tools, mark a folder with an empty object of its name.
    std::vector<FileInfo> listed;
    for (FileInfo& entry : entries) {
      if (!listed.empty() && listed.back().path == entry.path && listed.back().size == 0)
        listed.pop_back();
      listed.push_back(std::move(entry));
    }
    return listed;
  }

  std::unique_ptr<WritableFile> Create(const std::string& path) override {
    if (!IsInObjectStore(path)) return ForwardingFileSystem::Create(path);
    const auto [bucket, key] = Touch(path);
    return WriteObject(bucket, key);
  }

  bool PutIfAbsent(const std::string& path, std::string_view bytes) override {
    ConfirmLeases();
    if (!IsInObjectStore(path)) return ForwardingFileSystem::PutIfAbsent(path, bytes);
    const auto [bucket, key] = Touch(path);
    if (!bucket.honours_conditions()) Probe(bucket, key);
    return bucket.Put(key, bytes, {.absent = true}).has_value();
  }

  void Put(const std::string& path, std::string_view bytes) override {
    ConfirmLeases();
    if (!IsInObjectStore(path)) return ForwardingFileSystem::Put(path, bytes);
    const auto [bucket, key] = Touch(path);
    bucket.Put(key, bytes);
  }

  void Remove(const std::string& path) override {
    ConfirmLeases();
    if (!IsInObjectStore(path)) return ForwardingFileSystem::Remove(path);
    const auto [bucket, key] = Touch(path);
    if (!key.empty()) bucket.Delete(key);
  }

  std::unique_ptr<Lock> TryLock(const std::string& path) override {
    if (!IsInObjectStore(path)) return ForwardingFileSystem::TryLock(path);
    const auto [bucket, key] = Locate(path);
    auto lock = std::make_unique<LeaseLock>();
    lock->lease = Lease::Take(bucket, key, settings_.lease_term);
    if (!lock->lease) return nullptr;
    const std::lock_guard guard(mutex_);
    std::erase_if(leases_, [](const auto& lease) { return lease.expired(); });
    leases_.push_back(lock->lease);
    return lock;
  }

 private:
  struct Object {
    Bucket& bucket;
    std::string key;
  };

  std::string Forward(const std::string& path) override { return path; }

  Object Locate(const std::string& path) {
    const size_t start = path.find("://") + 3, end = std::min(path.find('/', start), path.size());
    std::string key =
        std::filesystem::path("/" + path.substr(end)).lexically_normal().relative_path();
    if (key.ends_with('/')) key.pop_back();
    const std::string url = path.substr(0, end);
    const std::lock_guard lock(mutex_);
    std::unique_ptr<Bucket>& bucket = buckets_[url];
    if (!bucket) bucket = Connect(url, path.substr(start, end - start));
    return {*bucket, std::move(key)};
  }

  /// For all but reading.
  Object Touch(const std::string& path) {
    Object object = Locate(path);
    readers_.Forget(object.bucket.UrlOf(object.key));
    return object;
  }

  std::unique_ptr<Bucket> Connect(const std::string& url, const std::string& authority) const {
    const bool is_azure = !IsS3(url) && !IsGoogle(url);
    if (authority.empty() || authority.find_first_of(is_azure ? ":" : ":@") != std::string::npos) {
      throw Error("INVALID_STORAGE_URL",
                  "a store's URL must name a bucket, with no password or port")
          .Hint("credentials and the endpoint come from the environment");
    }
    const Library module(is_azure ? kAzureModule : kAwsModule);
    const char* opener = IsGoogle(url) ? "HeadraceOpenGoogleStore" : "HeadraceOpenStore";
    std::unique_ptr<StoreClient> client;
    WithRetries("open", url, [&] {
      client.reset(module.Find<OpenStore>(opener)(authority, settings_.certificates));
    });
    return std::make_unique<Bucket>(url, std::move(client));
  }

  /// Tries the store's conditional puts on an object beside `key`.
  static void Probe(Bucket& bucket, const std::string& key) {
    const std::string probe =
        fmt::format("{}.{}.tmp", key.substr(0, key.rfind('/') + 1), NewUuid());
    // Azure's SDK may misread a refusal that comes before it has sent a body, so there is one.
    constexpr std::string_view kContent = "probe";
    bucket.Put(probe, kContent);
    try {
      bucket.CheckRefuses(probe, kContent, {.absent = true});
    } catch (const Error&) {
      bucket.Delete(probe);
      throw;
    }
    bucket.Delete(probe);
  }

  void ConfirmLeases() {
    std::unique_lock lock(mutex_);
    const std::vector<std::weak_ptr<Lease>> leases = leases_;
    lock.unlock();
    for (const auto& entry : leases) {
      if (const auto lease = entry.lock()) lease->Confirm();
    }
  }

  StoreSettings settings_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<Bucket>> buckets_;
  std::vector<std::weak_ptr<Lease>> leases_;
  RecentReaders readers_;
};

}  // namespace

bool IsInObjectStore(std::string_view path) {
  return IsS3(path) || IsGoogle(path) || path.starts_with("abfss://") ||
         path.starts_with("abfs://");
}

std::shared_ptr<FileSystem> WithObjectStores(std::shared_ptr<FileSystem> others,
                                             StoreSettings settings) {
  return std::make_shared<ObjectStores>(std::move(others), std::move(settings));
}

bool WasSeized(const Lock& lock) {
  const auto* held = dynamic_cast<const LeaseLock*>(&lock);
  return held && held->lease->was_seized();
}

}  // namespace headrace::storage
