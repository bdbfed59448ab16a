#include "connectors/net/http.h"

#include <curl/curl.h>

#include <exception>
#include <memory>

#include "base/cancel.h"
#include "base/library.h"

namespace headrace::connectors {
namespace {

struct Curl {
  Library library{"libcurl.so.4"};
#define FUNCTION(name) \
  decltype(curl_##name)* name = library.Find<decltype(curl_##name)>("curl_" #name)
  FUNCTION(easy_cleanup);
  FUNCTION(easy_getinfo);
  FUNCTION(easy_header);
  FUNCTION(easy_init);
  FUNCTION(easy_setopt);
  FUNCTION(easy_strerror);
  FUNCTION(getdate);
  FUNCTION(multi_add_handle);
  FUNCTION(multi_cleanup);
  FUNCTION(multi_info_read);
  FUNCTION(multi_init);
  FUNCTION(multi_perform);
  FUNCTION(multi_poll);
  FUNCTION(multi_remove_handle);
  FUNCTION(multi_wakeup);
  FUNCTION(slist_append);
  FUNCTION(slist_free_all);
#undef FUNCTION
};

const Curl& curl() {
  static const Curl functions;
  return functions;
}

struct Transfer {
  Transfer(CURLM* pool, const HttpRequest& of) : connections(pool), request(of) {}
  ~Transfer() {
    curl().multi_remove_handle(connections, handle);
    curl().easy_cleanup(handle);
    curl().slist_free_all(headers);
  }

  template <class T>
  void Set(CURLoption option, T value) {
    curl().easy_setopt(handle, option, value);
  }

  static size_t Receive(char* data, size_t, size_t size, void* opaque) {
    constexpr size_t kBodyBytesMax = 256 << 20;
    Transfer& self = *static_cast<Transfer*>(opaque);
    try {
      curl().easy_getinfo(self.handle, CURLINFO_RESPONSE_CODE, &self.response.status);
      if (self.request.take && self.response.status == 200) {
        self.ended = !self.request.take({data, size});
      } else if (self.response.body.append(data, size).size() > kBodyBytesMax) {
        throw Error(kServerUnavailable, "the response is too long");
      }
    } catch (...) {
      self.failure = std::current_exception();
    }
    self.heard = std::chrono::steady_clock::now();
    return self.ended || self.failure ? CURL_WRITEFUNC_ERROR : size;
  }

  CURLM* connections;
  const HttpRequest& request;
  CURL* handle = curl().easy_init();
  curl_slist* headers = nullptr;
  HttpResponse response;
  std::chrono::steady_clock::time_point heard = std::chrono::steady_clock::now();
  bool ended = false;
  std::exception_ptr failure;
  char reason[CURL_ERROR_SIZE] = "";
};

}  // namespace

HttpClient::HttpClient(std::string certificates, Identity identity)
    : certificates_(std::move(certificates)),
      identity_(std::move(identity)),
      connections_(curl().multi_init()) {}

HttpClient::~HttpClient() { curl().multi_cleanup(connections_); }

HttpResponse HttpClient::Send(const HttpRequest& request, const std::stop_token& stop) {
  Transfer transfer(connections_, request);
  for (const auto& [name, value] : request.headers) {
    if (value.find_first_of("\r\n") != std::string::npos)
      throw Error("INVALID_OPTION_VALUE", "the value for the header `{}` has a line break", name);
    transfer.headers = curl().slist_append(transfer.headers, (name + ": " + value).c_str());
  }
  transfer.Set(CURLOPT_URL, request.url.c_str());
  transfer.Set(CURLOPT_PROTOCOLS_STR, "http,https");
  transfer.Set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  transfer.Set(CURLOPT_HTTPHEADER, transfer.headers);
  if (request.method != "GET") {
    transfer.Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    transfer.Set(CURLOPT_POSTFIELDS, request.body.data());
  }
  transfer.Set(CURLOPT_CAINFO, certificates_.c_str());
  transfer.Set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  for (const auto& [option, pem] : {std::pair{CURLOPT_CAINFO_BLOB, &identity_.trusted},
                                    {CURLOPT_SSLCERT_BLOB, &identity_.certificates},
                                    {CURLOPT_SSLKEY_BLOB, &identity_.key}}) {
    curl_blob blob{pem->data(), pem->size(), CURL_BLOB_COPY};
    if (!pem->empty()) transfer.Set(option, &blob);
  }
  transfer.Set(CURLOPT_NOSIGNAL, 1L);
  transfer.Set(CURLOPT_CONNECTTIMEOUT, 10L);
  transfer.Set(CURLOPT_ERRORBUFFER, transfer.reason);
  transfer.Set(CURLOPT_WRITEFUNCTION, &Transfer::Receive);
  transfer.Set(CURLOPT_WRITEDATA, &transfer);
  curl().multi_add_handle(connections_, transfer.handle);

  const std::stop_callback wake(stop, [this] { curl().multi_wakeup(connections_); });
  for (int running = 1;;) {
    ThrowIfCanceled(stop);
    if (curl().multi_perform(connections_, &running) != CURLM_OK || running == 0) break;
    if (std::chrono::steady_clock::now() - transfer.heard > request.silence_max)
      throw Error(kServerUnavailable, "no answer for {} s", request.silence_max.count());
    curl().multi_poll(connections_, nullptr, 0, 1000, nullptr);
  }
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  int left = 0;
  const CURLMsg* done = curl().multi_info_read(connections_, &left);
  const CURLcode code = done ? done->data.result : CURLE_FAILED_INIT;
  if (code != CURLE_OK && !transfer.ended)
    throw Error(kServerUnavailable, "{}",
                *transfer.reason ? transfer.reason : curl().easy_strerror(code));
  curl().easy_getinfo(transfer.handle, CURLINFO_RESPONSE_CODE, &transfer.response.status);
  if (curl_header* date = nullptr;
      curl().easy_header(transfer.handle, "date", 0, CURLH_HEADER, -1, &date) == CURLHE_OK)
    transfer.response.date_seconds = curl().getdate(date->value, nullptr);
  return std::move(transfer.response);
}

}  // namespace headrace::connectors
