#pragma once

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "connectors/kinesis/source_options.h"

namespace headrace::connectors::kinesis {

using Json = nlohmann::json;

/// The service's exception `name`. Its class is KINESIS_UNAVAILABLE if it may pass, else
/// KINESIS_ERROR.<name>.
Error ServiceError(std::string_view name, std::string_view message);
bool IsServiceError(const Error& error, std::string_view name);

/// Whether the service refuses a start that its own clock has not reached.
bool IsStartAhead(const Error& error);

/// The member of a request that names `stream`.
Json Naming(const StreamName& stream);

/// Throws OPERATION_CANCELED if it is cut short.
void WaitUntil(std::chrono::steady_clock::time_point time, const std::stop_token& stop);

/// Calls the service, over one connection. One thread uses it at a time.
class Api {
 public:
  /// `has_answered` says that the endpoint is known to exist, so that its silence is an outage.
  Api(const SourceOptions& options, std::stop_token stop, bool has_answered)
      : options_(options), stop_(std::move(stop)), has_answered_(has_answered) {}

  /// Tries again, ever more slowly, after throttling and in an outage.
  Json Call(std::string_view action, const Json& request);

  /// Tries once, and gives `take` the response as it arrives, until that returns false.
  void Stream(std::string_view action, const Json& request,
              std::function<bool(std::string_view)> take);

  /// Waits before another try, or throws `error` if it will not pass or has lasted too long.
  void BackOff(const Error& error);
  void OnSuccess();

 private:
  std::string Send(std::string_view action, const Json& request,
                   std::function<bool(std::string_view)> take);

  const SourceOptions& options_;
  std::stop_token stop_;
  HttpClient http_{aws::Certificates()};
  bool has_answered_;
  int failures_ = 0;
  std::chrono::steady_clock::time_point failing_since_;
};

}  // namespace headrace::connectors::kinesis
