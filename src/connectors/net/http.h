#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>

namespace headrace::connectors {

/// No answer came. Trying again may help.
inline constexpr std::string_view kServerUnavailable = "SERVER_UNAVAILABLE";

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  /// By their names in lower case.
  std::map<std::string, std::string> headers;
  std::string body;
  /// How long the server may stay silent.
  std::chrono::seconds silence_max{30};
  /// If set, takes the body of a successful response as it arrives, and returns false to end it.
  std::function<bool(std::string_view)> take;
};

struct HttpResponse {
  long status = 0;
  std::string body;
  /// Its `Date`, in seconds since 1970; negative if it has none.
  int64_t date_seconds = -1;
};

/// Keeps its connections open between requests. One thread uses it at a time.
class HttpClient {
 public:
  /// PEM texts, each of which may be empty: whom to trust in place of the file, and who we are.
  struct Identity {
    std::string trusted;
    std::string certificates;
    std::string key;
  };

  /// `certificates` is the file of those to trust.
  explicit HttpClient(std::string certificates, Identity identity = {});
  ~HttpClient();
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;

  /// Follows no redirect.
  HttpResponse Send(const HttpRequest& request, const std::stop_token& stop = {});

 private:
  std::string certificates_;
  Identity identity_;
  void* connections_;
};

}  // namespace headrace::connectors
