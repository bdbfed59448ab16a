#include "storage/objects/requests.h"

#include <chrono>

#include "base/backoff.h"
#include "base/error.h"
#include "base/text.h"
#include "storage/file_system.h"

namespace headrace::storage {
namespace {

/// The pauses between them come to 6 to 13 seconds.
constexpr int kAttemptsMax = 10;
constexpr Backoff kBackoff{std::chrono::milliseconds(25), std::chrono::seconds(10)};

Error ErrorOf(const StoreFailure& failure, std::string_view action, const std::string& url) {
  constexpr int kUnauthorized = 401, kMoved = 301;
  const auto error = [&](std::string_view error_class) {
    return Error(error_class, "cannot {} {}: {}{}{}", action, url, failure.code,
                 failure.code.empty() ? "" : ": ", Excerpt(failure.message, 300));
  };
  if (failure.lacks_bucket)
    return error("STORAGE_ERROR.NO_BUCKET").Hint("check its name; Headrace creates no buckets");
  switch (failure.status) {
    case StoreFailure::kNotFound:
      return error(kPathNotFound);
    case kUnauthorized:
    case StoreFailure::kDenied:
      return error("STORAGE_ERROR.ACCESS_DENIED")
          .Hint("check the credentials, and what they allow");
    case kMoved:
      return error(kStorageError).Hint("set AWS_REGION to the bucket's region");
    default:
      return error(kStorageError)
          .Hint(IsTransient(failure) ? fmt::format("it was tried {} times", kAttemptsMax) : "");
  }
}

}  // namespace

bool IsTransient(const StoreFailure& failure) {
  constexpr int kTimeout = 408, kTooMany = 429, kServerError = 500, kNotImplemented = 501;
  const int status = failure.status;
  return status == StoreFailure::kNoAnswer || status == kTimeout || status == kTooMany ||
         (status >= kServerError && status != kNotImplemented);
}

void WithRetries(std::string_view action, const std::string& url,
                 const std::function<void()>& request) {
  for (int attempt = 1;; ++attempt) {
    try {
      return request();
    } catch (const StoreFailure& failure) {
      if (!IsTransient(failure) || attempt == kAttemptsMax) throw ErrorOf(failure, action, url);
    }
    SleepFor(kBackoff.JitteredAfter(attempt));
  }
}

bool Succeeds(int status, const std::function<void()>& request) {
  try {
    request();
    return true;
  } catch (const StoreFailure& failure) {
    if (failure.status != status || failure.lacks_bucket) throw;
    return false;
  }
}

}  // namespace headrace::storage
