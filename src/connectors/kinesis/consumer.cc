#include "connectors/kinesis/consumer.h"

#include "base/log.h"

namespace headrace::connectors::kinesis {
namespace {

using namespace std::chrono_literals;

Json RequestFor(Api& api, const StreamName& stream, const std::string& name) {
  if (name.starts_with("arn:")) return {{"ConsumerARN", name}};
  if (stream.is_arn) return {{"StreamARN", stream.text}, {"ConsumerName", name}};
  const Json reply = api.Call("DescribeStreamSummary", Naming(stream));
  return {{"StreamARN", reply.at("StreamDescriptionSummary").at("StreamARN")},
          {"ConsumerName", name}};
}

}  // namespace

Consumer::Consumer(const SourceOptions& options, Api& api, const StreamName& stream,
                   const std::string& name)
    : options_(options) {
  const Json request = RequestFor(api, stream, name);
  for (const auto deadline = std::chrono::steady_clock::now() + 120s;;) {
    Json found;
    try {
      found = api.Call("DescribeStreamConsumer", request).at("ConsumerDescription");
    } catch (const Error& error) {
      if (options.consumers_exist || !IsServiceError(error, "ResourceNotFoundException")) throw;
      found = api.Call("RegisterStreamConsumer", request).at("Consumer");
    }
    arn_ = found.at("ConsumerARN");
    if (found.at("ConsumerStatus") == "ACTIVE") return;
    const auto now = std::chrono::steady_clock::now();
    if (now > deadline) throw ServiceError("ResourceInUseException", arn_ + " is not active");
    WaitUntil(now + 500ms, {});
  }
}

Consumer::~Consumer() {
  if (!options_.deregister) return;
  try {
    Api(options_, {}, false).Call("DeregisterStreamConsumer", {{"ConsumerARN", arn_}});
  } catch (...) {
    Warn(fmt::format("{} is still registered: {}", arn_, CurrentError().message()));
  }
}

}  // namespace headrace::connectors::kinesis
