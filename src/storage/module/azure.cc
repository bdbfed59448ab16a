// Azure Blob Storage, on Microsoft's SDK.

#include <azure/core/base64.hpp>
#include <azure/core/http/curl_transport.hpp>
#include <azure/identity/default_azure_credential.hpp>
#include <azure/storage/blobs.hpp>
#include <cstdlib>
#include <regex>

#include "storage/objects/store_client.h"

namespace headrace::storage {
namespace {

namespace blobs = Azure::Storage::Blobs;

constexpr const char* kWriteId = "headrace_write";
constexpr std::chrono::minutes kPatience{1};

/// Calls `request`, with its failures as StoreFailure.
template <class Request>
auto Send(Request request) {
  try {
    return request(
        Azure::Core::Context().WithDeadline(std::chrono::system_clock::now() + kPatience));
  } catch (const Azure::Core::OperationCancelledException&) {
    throw StoreFailure{.message = "no answer within a minute"};
  } catch (const Azure::Core::RequestFailedException& error) {
    const std::string& code = error.ErrorCode;
    const int status = code == "BlobAlreadyExists" ? StoreFailure::kConditionFailed
                                                   : static_cast<int>(error.StatusCode);
    const std::string message = error.Message.empty() ? error.what() : error.Message;
    throw StoreFailure{status, code, message.substr(0, message.find('\n')),
                       code == "ContainerNotFound"};
  } catch (const Azure::Core::Credentials::AuthenticationException&) {
    throw StoreFailure{StoreFailure::kDenied, "NoCredentials", "found no Azure credentials"};
  } catch (const std::runtime_error& error) {
    throw StoreFailure{.message = std::string("the reply is unreadable: ") + error.what()};
  }
}

int64_t MicrosOf(const Azure::DateTime& time) {
  const auto since = static_cast<std::chrono::system_clock::time_point>(time).time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(since).count();
}

/// The SDK's transport sends a request again when a pooled connection breaks, but does not rewind
/// its body, and both sides then wait for ever. So this one starts again after its end.
class Body final : public Azure::Core::IO::BodyStream {
 public:
  explicit Body(std::string_view bytes) : bytes_(bytes) {}

  int64_t Length() const override { return std::ssize(bytes_); }
  void Rewind() override { offset_ = 0; }

 private:
  size_t OnRead(uint8_t* buffer, size_t count, const Azure::Core::Context&) override {
    const size_t size = bytes_.copy(reinterpret_cast<char*>(buffer), count, offset_);
    offset_ = size == 0 ? 0 : offset_ + size;
    return size;
  }

  std::string_view bytes_;
  size_t offset_ = 0;
};

class Container final : public StoreClient {
 public:
  explicit Container(blobs::BlobContainerClient client) : client_(std::move(client)) {}

  ObjectInfo Head(const std::string& key) override {
    auto blob =
        Send([&](const auto& context) { return Blob(key).GetProperties({}, context).Value; });
    return {key, blob.BlobSize, MicrosOf(blob.LastModified), blob.ETag.ToString(),
            blob.Metadata[kWriteId]};
  }

  ObjectBytes Get(const std::string& key, int64_t offset, int64_t size,
                  const std::string& tag) override {
    blobs::DownloadBlobOptions options;
    options.Range = Azure::Core::Http::HttpRange{offset, size};
    if (!tag.empty()) options.AccessConditions.IfMatch = Azure::ETag(tag);
    const auto client = Blob(key);  // The body resumes through it when the connection breaks.
    return Send([&](const auto& context) {
      const auto blob = client.Download(options, context).Value;
      std::string bytes(std::clamp<int64_t>(blob.BlobSize - offset, 0, size), '\0');
      bytes.resize(blob.BodyStream->ReadToCount(reinterpret_cast<uint8_t*>(bytes.data()),
                                                bytes.size(), context));
      return ObjectBytes{blob.BlobSize, blob.Details.ETag.ToString(), std::move(bytes)};
    });
  }

  ListingPage List(const std::string& prefix, const std::string&, const std::string& page,
                   int count_max) override {
    blobs::ListBlobsOptions options;
    options.PageSizeHint = count_max;
    if (!prefix.empty()) options.Prefix = prefix;
    if (!page.empty()) options.ContinuationToken = page;
    const auto result = Send(
        [&](const auto& context) { return client_.ListBlobsByHierarchy("/", options, context); });
    ListingPage listing{{}, result.BlobPrefixes, result.NextPageToken.ValueOr("")};
    for (const auto& blob : result.Blobs)
      listing.objects.push_back({blob.Name, blob.BlobSize, MicrosOf(blob.Details.LastModified)});
    return listing;
  }

  std::string Put(const std::string& key, std::string_view bytes, const std::string& write_id,
                  const PutCondition& condition) override {
    blobs::UploadBlockBlobOptions options;
    options.Metadata[kWriteId] = write_id;
    if (condition.absent) options.AccessConditions.IfNoneMatch = Azure::ETag::Any();
    if (!condition.tag.empty()) options.AccessConditions.IfMatch = Azure::ETag(condition.tag);
    Body body(bytes);
    return Send([&](const auto& context) {
      return Blob(key).Upload(body, options, context).Value.ETag.ToString();
    });
  }

  void Delete(const std::string& key) override {
    Send([&](const auto& context) { Blob(key).Delete({}, context); });
  }

  std::string StartUpload(const std::string&, const std::string& write_id) override {
    return write_id;
  }

  std::string PutPart(const Upload& upload, int number, std::string_view bytes) override {
    // The names of a blob's blocks must be of one length.
    const std::string name = upload.id + std::to_string(1'000'000 + number);
    std::string block = Azure::Core::Convert::Base64Encode({name.begin(), name.end()});
    Body body(bytes);
    Send([&](const auto& context) { Blob(upload.key).StageBlock(block, body, {}, context); });
    return block;
  }

  void FinishUpload(const Upload& upload, const std::vector<std::string>& parts) override {
    blobs::CommitBlockListOptions options;
    options.Metadata[kWriteId] = upload.write_id;
    Send([&](const auto& context) { Blob(upload.key).CommitBlockList(parts, options, context); });
  }

  /// Azure drops blocks that are not committed within a week.
  void AbortUpload(const Upload&) override {}

 private:
  blobs::BlockBlobClient Blob(const std::string& key) const {
    return client_.GetBlockBlobClient(key);
  }

  blobs::BlobContainerClient client_;
};

blobs::BlobContainerClient Connect(const std::string& authority, const std::string& certificates) {
  // Credentials go to no other hosts than these.
  static const std::regex form(
      R"(([a-z0-9$-]+)@([a-z0-9]+)\.(?:dfs|blob))"
      R"((\.core\.(?:windows\.net|chinacloudapi\.cn|usgovcloudapi\.net)))");
  std::smatch parts;
  if (!std::regex_match(authority, parts, form)) {
    throw StoreFailure{StoreFailure::kBadRequest, "InvalidUri",
                       "the form is abfss://container@account.dfs.core.windows.net/path"};
  }
  const std::string container = parts[1], account = parts[2];
  Azure::Core::Http::CurlTransportOptions transport;
  transport.CAInfo = certificates;
  transport.ConnectionTimeout = std::chrono::seconds(10);
  blobs::BlobClientOptions options;
  options.Retry.MaxRetries = 0;
  options.Transport.Transport = std::make_shared<Azure::Core::Http::CurlTransport>(transport);

  const char* connection = std::getenv("AZURE_STORAGE_CONNECTION_STRING");
  if (connection && std::regex_search(connection, std::regex("AccountName=" + account + "(;|$)|//" +
                                                             account + R"(\.blob\.)"))) {
    return blobs::BlobContainerClient::CreateFromConnectionString(connection, container, options);
  }
  Azure::Core::Credentials::TokenCredentialOptions token_options;
  token_options.Transport = options.Transport;
  return blobs::BlobContainerClient(
      "https://" + account + ".blob" + parts[3].str() + "/" + container,
      std::make_shared<Azure::Identity::DefaultAzureCredential>(token_options), options);
}

}  // namespace

extern "C" StoreClient* HeadraceOpenStore(const std::string& authority,
                                          const std::string& certificates) {
  return new Container(Connect(authority, certificates));
}

}  // namespace headrace::storage
