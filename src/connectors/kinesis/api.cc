#include "connectors/kinesis/api.h"

#include <algorithm>

#include "base/backoff.h"
#include "base/cancel.h"

namespace headrace::connectors::kinesis {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::string_view kUnavailable = "KINESIS_UNAVAILABLE";
/// The service refuses a signature whose time is five minutes off.
constexpr int64_t kSkewMillisMax = 60'000;

Error ErrorOf(const HttpResponse& response) {
  const Json body = Json::parse(response.body, nullptr, false);
  const auto text_of = [&](const char* key) {
    return body.contains(key) && body[key].is_string() ? body[key].get<std::string>() : "";
  };
  const std::string type = text_of("__type");
  if (type.empty() || response.status >= 500) {
    const bool is_transient = response.status >= 500 || response.status == 429;
    return Error(is_transient ? kUnavailable : "KINESIS_ERROR", "HTTP {} {}", response.status,
                 type);
  }
  return ServiceError(type.substr(type.find('#') + 1), text_of("message") + text_of("Message"));
}

}  // namespace

Error ServiceError(std::string_view name, std::string_view message) {
  constexpr std::string_view kPassing[] = {
      "InternalFailureException", "KMSThrottlingException",
      "LimitExceededException",   "ProvisionedThroughputExceededException",
      "ResourceInUseException",   "ThrottlingException"};
  // After its first line, a message about a signature quotes the request, with the session token.
  const std::string first_line = Excerpt(message.substr(0, message.find('\n')), 400);
  if (std::ranges::count(kPassing, name) > 0)
    return Error(kUnavailable, "{}: {}", name, first_line);
  return Error(fmt::format("KINESIS_ERROR.{}", name), "{}", first_line);
}

bool IsServiceError(const Error& error, std::string_view name) {
  return error.Is(fmt::format("KINESIS_ERROR.{}", name));
}

bool IsStartAhead(const Error& error) {
  return IsServiceError(error, "InvalidArgumentException") &&
         error.message().find("cannot be greater than the current") != std::string::npos;
}

Json Naming(const StreamName& stream) {
  return {{stream.is_arn ? "StreamARN" : "StreamName", stream.text}};
}

void WaitUntil(Clock::time_point time, const std::stop_token& stop) {
  if (!SleepUntil(time, stop)) ThrowIfCanceled(stop);
}

std::string Api::Send(std::string_view action, const Json& request,
                      std::function<bool(std::string_view)> take) {
  HttpRequest http{.method = "POST",
                   .url = options_.endpoint,
                   .headers = {{"content-type", "application/x-amz-json-1.1"},
                               {"x-amz-target", fmt::format("Kinesis_20131202.{}", action)}},
                   .body = request.dump(),
                   .take = std::move(take)};
  try {
    ServiceClock& clock = *options_.clock;
    options_.account->Sign({options_.region, "kinesis", clock.NowMillis()}, http);
    const Clock::time_point sent = Clock::now();
    HttpResponse response = http_.Send(http, stop_);
    has_answered_ = true;
    const int64_t believed_millis = clock.NowMillis();
    if (response.date_seconds >= 0)
      clock.Observe(response.date_seconds, (Clock::now() - sent) / 1ms);
    if (response.status != 200 && std::abs(clock.NowMillis() - believed_millis) > kSkewMillisMax)
      throw Error(kUnavailable, "the request was signed by a clock that is off");
    if (response.status != 200) throw ErrorOf(response);
    return std::move(response.body);
  } catch (Error& error) {
    throw error.Within(fmt::format("{} at {}", action, options_.endpoint));
  }
}

Json Api::Call(std::string_view action, const Json& request) {
  while (true) {
    try {
      const std::string body = Send(action, request, {});
      OnSuccess();
      Json reply = body.empty() ? Json::object() : Json::parse(body, nullptr, false);
      if (reply.is_object()) return reply;
      throw Error("KINESIS_ERROR", "{} does not answer {} with JSON", options_.endpoint, action);
    } catch (const Error& error) {
      BackOff(error);
    }
  }
}

void Api::Stream(std::string_view action, const Json& request,
                 std::function<bool(std::string_view)> take) {
  Send(action, request, std::move(take));
}

void Api::OnSuccess() { failures_ = 0; }

void Api::BackOff(const Error& error) {
  if (failures_++ == 0) failing_since_ = Clock::now();
  const bool is_transient = error.Is(kUnavailable) || error.Is(kServerUnavailable);
  if (!is_transient || Clock::now() - failing_since_ >= (has_answered_ ? 120s : 1s)) throw error;
  WaitUntil(Clock::now() + Backoff{200ms, 3200ms}.JitteredAfter(failures_), stop_);
}

}  // namespace headrace::connectors::kinesis
