// S3, Google Cloud Storage and SQS, on AWS's SDK.

#include <aws/core/utils/stream/PreallocatedStreamBuf.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartRequest.h>
#include <aws/sqs/SQSClient.h>
#include <aws/sqs/model/ChangeMessageVisibilityBatchRequest.h>
#include <aws/sqs/model/DeleteMessageBatchRequest.h>
#include <aws/sqs/model/GetQueueAttributesRequest.h>
#include <aws/sqs/model/ReceiveMessageRequest.h>

#include <sstream>

#include "storage/module/aws_sdk.h"
#include "storage/module/google_client.h"
#include "storage/objects/store_client.h"

namespace headrace::storage {
namespace {

namespace s3 = Aws::S3::Model;
namespace sqs = Aws::SQS::Model;

constexpr const char* kWriteId = "headrace-write";

/// Lends bytes to a request.
class Body {
 public:
  explicit Body(std::string_view bytes)
      : buffer_(reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data())), bytes.size()) {}

  template <class Request>
  Request& Fill(Request&& request) {
    request.SetBody(std::make_shared<Aws::IOStream>(&buffer_));
    return request;
  }

 private:
  Aws::Utils::Stream::PreallocatedStreamBuf buffer_;
};

class S3Bucket final : public StoreClient {
 public:
  S3Bucket(std::string bucket, std::unique_ptr<Aws::S3::S3Client> client)
      : bucket_(std::move(bucket)), client_(std::move(client)) {}

  ObjectInfo Head(const std::string& key) override {
    const auto result = ResultOf(client_->HeadObject(For<s3::HeadObjectRequest>(key)));
    auto metadata = result.GetMetadata();
    return {key, result.GetContentLength(), result.GetLastModified().Millis() * 1000,
            result.GetETag(), metadata[kWriteId]};
  }

  ObjectBytes Get(const std::string& key, int64_t offset, int64_t size,
                  const std::string& tag) override {
    auto request = For<s3::GetObjectRequest>(key);
    request.SetRange("bytes=" + std::to_string(offset) + "-" + std::to_string(offset + size - 1));
    if (!tag.empty()) request.SetIfMatch(tag);
    request.SetResponseStreamFactory([size] {
      std::string room;
      room.reserve(size);
      return Aws::New<std::stringstream>("", std::move(room));
    });
    const auto result = ResultOf(client_->GetObject(request));
    const std::string& range = result.GetContentRange();
    const int64_t whole =
        range.empty() ? result.GetContentLength() : std::stoll(range.substr(range.find('/') + 1));
    return {whole, result.GetETag(),
            std::move(dynamic_cast<std::stringstream&>(result.GetBody())).str()};
  }

  ListingPage List(const std::string& prefix, const std::string& after, const std::string& page,
                   int count_max) override {
    s3::ListObjectsV2Request request;
    request.WithBucket(bucket_).WithPrefix(prefix).WithDelimiter("/").WithMaxKeys(count_max);
    if (!after.empty()) request.SetStartAfter(after);
    if (!page.empty()) request.SetContinuationToken(page);
    const auto result = ResultOf(client_->ListObjectsV2(request));
    ListingPage listing{.next = result.GetIsTruncated() ? result.GetNextContinuationToken() : ""};
    for (const s3::Object& object : result.GetContents()) {
      listing.objects.push_back({object.GetKey(), object.GetSize(),
                                 object.GetLastModified().Millis() * 1000, object.GetETag()});
    }
    for (const auto& folder : result.GetCommonPrefixes())
      listing.folders.push_back(folder.GetPrefix());
    return listing;
  }

  std::string Put(const std::string& key, std::string_view bytes, const std::string& write_id,
                  const PutCondition& condition) override {
    auto request = For<s3::PutObjectRequest>(key);
    request.AddMetadata(kWriteId, write_id);
    if (condition.absent) request.SetIfNoneMatch("*");
    if (!condition.tag.empty()) request.SetIfMatch(condition.tag);
    return ResultOf(client_->PutObject(Body(bytes).Fill(request))).GetETag();
  }

  void Delete(const std::string& key) override {
    ResultOf(client_->DeleteObject(For<s3::DeleteObjectRequest>(key)));
  }

  std::string StartUpload(const std::string& key, const std::string& write_id) override {
    auto request = For<s3::CreateMultipartUploadRequest>(key);
    request.AddMetadata(kWriteId, write_id);
    return ResultOf(client_->CreateMultipartUpload(request)).GetUploadId();
  }

  std::string PutPart(const Upload& upload, int number, std::string_view bytes) override {
    auto request = For<s3::UploadPartRequest>(upload.key);
    request.WithUploadId(upload.id).WithPartNumber(number);
    return ResultOf(client_->UploadPart(Body(bytes).Fill(request))).GetETag();
  }

  void FinishUpload(const Upload& upload, const std::vector<std::string>& parts) override {
    s3::CompletedMultipartUpload all;
    for (int number = 1; const std::string& tag : parts)
      all.AddParts(s3::CompletedPart().WithETag(tag).WithPartNumber(number++));
    auto request = For<s3::CompleteMultipartUploadRequest>(upload.key);
    request.WithUploadId(upload.id).WithMultipartUpload(all);
    ResultOf(client_->CompleteMultipartUpload(request));
  }

  void AbortUpload(const Upload& upload) override {
    auto request = For<s3::AbortMultipartUploadRequest>(upload.key);
    ResultOf(client_->AbortMultipartUpload(request.WithUploadId(upload.id)));
  }

 private:
  template <class Request>
  Request For(const std::string& key) const {
    Request request;
    request.WithBucket(bucket_).WithKey(key);
    return request;
  }

  std::string bucket_;
  std::unique_ptr<Aws::S3::S3Client> client_;
};

class SqsQueue final : public QueueClient {
 public:
  SqsQueue(std::string url, const Aws::SQS::SQSClientConfiguration& settings)
      : url_(std::move(url)), client_(DefaultCredentials(), nullptr, settings) {}

  int64_t RetentionSeconds() override {
    constexpr auto kName = sqs::QueueAttributeName::MessageRetentionPeriod;
    sqs::GetQueueAttributesRequest request;
    request.WithQueueUrl(url_).AddAttributeNames(kName);
    auto attributes = ResultOf(client_.GetQueueAttributes(request)).GetAttributes();
    return std::strtoll(attributes[kName].c_str(), nullptr, 10);
  }

  std::vector<QueueMessage> Receive() override {
    sqs::ReceiveMessageRequest request;
    // Without a wait, SQS asks only some of its servers.
    request.WithQueueUrl(url_).WithMaxNumberOfMessages(10).WithWaitTimeSeconds(1);
    const auto result = ResultOf(client_.ReceiveMessage(request));
    std::vector<QueueMessage> messages;
    for (const sqs::Message& message : result.GetMessages())
      messages.push_back({message.GetBody(), message.GetReceiptHandle()});
    return messages;
  }

  void Delete(const std::vector<std::string>& receipts) override {
    sqs::DeleteMessageBatchRequest request;
    for (int id = 0; const std::string& receipt : receipts) {
      request.AddEntries(sqs::DeleteMessageBatchRequestEntry()
                             .WithId(std::to_string(id++))
                             .WithReceiptHandle(receipt));
    }
    ResultOf(client_.DeleteMessageBatch(request.WithQueueUrl(url_)));
  }

  void Release(const std::vector<std::string>& receipts) override {
    sqs::ChangeMessageVisibilityBatchRequest request;
    for (int id = 0; const std::string& receipt : receipts) {
      request.AddEntries(sqs::ChangeMessageVisibilityBatchRequestEntry()
                             .WithId(std::to_string(id++))
                             .WithReceiptHandle(receipt)
                             .WithVisibilityTimeout(0));
    }
    ResultOf(client_.ChangeMessageVisibilityBatch(request.WithQueueUrl(url_)));
  }

 private:
  std::string url_;
  Aws::SQS::SQSClient client_;
};

}  // namespace

extern "C" StoreClient* HeadraceOpenStore(const std::string& authority,
                                          const std::string& certificates) {
  auto settings = SettingsFor<Aws::S3::S3ClientConfiguration>("AWS_ENDPOINT_URL_S3", certificates);
  settings.useVirtualAddressing = settings.endpointOverride.empty();
  return new S3Bucket(authority,
                      std::make_unique<Aws::S3::S3Client>(DefaultCredentials(), nullptr, settings));
}

extern "C" StoreClient* HeadraceOpenGoogleStore(const std::string& authority,
                                                const std::string& certificates) {
  const std::string id = Variable("GS_ACCESS_KEY_ID"), secret = Variable("GS_SECRET_ACCESS_KEY");
  if (id.empty() || secret.empty()) {
    throw StoreFailure{StoreFailure::kDenied, kNoCredentials,
                       "found no HMAC key in GS_ACCESS_KEY_ID and GS_SECRET_ACCESS_KEY"};
  }
  const Aws::Client::ClientConfigurationInitValues off_amazon{.shouldDisableIMDS = true};
  auto settings = SettingsFor<Aws::S3::S3ClientConfiguration>("STORAGE_EMULATOR_HOST", certificates,
                                                              off_amazon);
  settings.endpointOverride = Variable("STORAGE_EMULATOR_HOST", "https://storage.googleapis.com");
  settings.caFile = certificates;
  settings.useVirtualAddressing = false;
  return new S3Bucket(authority, GoogleClient({id, secret}, settings));
}

extern "C" QueueClient* HeadraceOpenQueue(const std::string& url, const std::string& region,
                                          const std::string& certificates) {
  auto settings =
      SettingsFor<Aws::SQS::SQSClientConfiguration>("AWS_ENDPOINT_URL_SQS", certificates);
  if (!region.empty()) settings.region = region;
  return new SqsQueue(url, settings);
}

}  // namespace headrace::storage
