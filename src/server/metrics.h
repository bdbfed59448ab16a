#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace headrace::server {

struct Entry;

/// What has happened since the server started, for Prometheus. Safe to share among threads.
class Metrics {
 public:
  /// Has the pipeline's series start from zero.
  void Declare(const std::string& pipeline);
  void Begin(const std::string& pipeline);
  void OnEvent(const std::string& pipeline, const Entry& entry);
  void End(const std::string& pipeline, const std::string& state);
  void CountNotification(const std::string& pipeline, bool is_webhook, bool was_sent);

  /// In the text format 0.0.4, for the pipelines that it `shows`.
  std::string Text(const std::function<bool(const std::string&)>& shows) const;

 private:
  /// The first is the pipeline.
  using Labels = std::vector<std::pair<std::string, std::string>>;

  /// Its samples are in the order of their making, which keeps a histogram's buckets in order.
  struct Family {
    struct Series {
      std::string pipeline;
      std::string name;
      double value = 0;
    };
    std::vector<Series> samples;
    std::map<std::string, size_t> positions;
  };

  double& Sample(const std::string& family, const Labels& labels, const char* suffix = "");
  void OnCommit(const Labels& flow, const Entry& entry);
  void OnEpoch(const Labels& flow, const Entry& entry);

  mutable std::mutex mutex_;
  std::map<std::string, Family> families_;
};

}  // namespace headrace::server
