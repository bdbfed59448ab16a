#include "base/cancel.h"
#include "base/uuid.h"
#include "connect/server/service.h"
#include "connect/streams/sinks.h"
#include "storage/private_folder.h"

namespace headrace::connect {
namespace {

/// The process that runs the function, and the private server that is its `spark`.
class BatchHost {
 public:
  BatchHost(const SessionPtr& session, const PickledFunction& function)
      : service_("unix:" + folder_.socket(), [session](const auto&) { return session; }) {
    process_.Send({session->functions().workers()->import_path(), folder_.socket(),
                   function.python_version, function.bytes});
  }

  std::vector<std::string> Call(const std::string& frame, int64_t epoch,
                                const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [&] { process_.Abandon(); });
    process_.Send({frame, std::to_string(epoch)});
    return process_.Receive();
  }

 private:
  storage::PrivateFolder folder_;
  Service service_;
  PythonProcess process_{"headrace._batches"};
};

class BatchFunction {
 public:
  BatchFunction(SessionPtr session, PickledFunction function)
      : session_(std::move(session)), function_(std::move(function)) {}

  void Take(const kernel::SourcePtr& rows, int64_t epoch, const std::stop_token& stop) {
    const std::lock_guard lock(mutex_);
    const std::string id = NewUuid();
    const sql::QueryPtr query = session_->Offer(id, rows);
    session_->WithKept([&](Kept& kept) { kept.frames[id] = query; });
    std::vector<std::string> reply;
    std::optional<Error> failure;
    try {
      if (!host_) host_.emplace(session_, function_);
      reply = host_->Call(id, epoch, stop);
    } catch (const Error& error) {
      failure = error;
    }
    if (failure || stop.stop_requested()) host_.reset();
    session_->WithKept([&](Kept& kept) { kept.frames.erase(id); });
    session_->Withdraw(id);
    if (failure) {
      ThrowIfCanceled(stop);
      throw Error(*failure);
    }
    ResultOf(std::move(reply));
  }

 private:
  SessionPtr session_;
  PickledFunction function_;
  /// The flows into one sink take turns.
  std::mutex mutex_;
  std::optional<BatchHost> host_;
};

}  // namespace

pipeline::SinkDefinition ForeachBatchSink(SessionPtr fork, PickledFunction function) {
  return {.take = std::bind_front(&BatchFunction::Take, std::make_shared<BatchFunction>(
                                                            std::move(fork), std::move(function)))};
}

}  // namespace headrace::connect
