#pragma once

#include "catalog/secrets.h"
#include "server/alerts/outbox.h"
#include "server/metrics.h"
#include "server/pipelines/spec.h"

namespace headrace::server {

struct Alert {
  std::string kind;  ///< kOnFailure and so on.
  std::string update_id;
  std::string flow;
  std::optional<Error> error;
};

/// Sends alerts by webhook and e-mail. No recipient holds up another, or the caller. Safe to share
/// among threads.
class AlertDispatcher {
 public:
  /// The secrets, which hold the webhooks' URLs and the mail server, are read at each delivery.
  AlertDispatcher(catalog::Secrets secrets, Metrics& metrics)
      : secrets_(std::move(secrets)), metrics_(metrics) {}
  /// Gives what is waiting a few seconds to go out.
  ~AlertDispatcher();

  /// To those of the pipeline's subscribers who ask for that kind.
  void Post(const PipelineSpec& spec, const Alert& alert);

 private:
  catalog::Secrets secrets_;
  Metrics& metrics_;
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, Outbox> outboxes_;  // By pipeline and recipient.
};

}  // namespace headrace::server
