#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "storage/objects/store_client.h"

namespace headrace::storage {

/// Whether the same request may succeed later.
bool IsTransient(const StoreFailure& failure);

/// Calls `request` until it returns, with growing pauses after each StoreFailure that may pass.
/// Any other, or the last, is thrown as an Error that says "cannot <action> <url>".
void WithRetries(std::string_view action, const std::string& url,
                 const std::function<void()>& request);

/// Whether `request` got through, as against failing with `status`. A missing bucket is thrown on.
bool Succeeds(int status, const std::function<void()>& request);

}  // namespace headrace::storage
