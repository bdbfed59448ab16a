#pragma once

#include "cli/testing/given.h"
#include "pipeline/graph/stand_ins.h"

namespace headrace::cli {

/// Gives a pipeline's readers what a test has for their paths, topics and data sources. What a
/// batch becomes depends on its reader, so it is stored only once that asks. A source on the
/// network for which the test has nothing is refused.
class GivenSources final : public pipeline::StandIns {
 public:
  /// It stores under `folder`.
  explicit GivenSources(std::string folder) : folder_(std::move(folder)) {}

  /// For all batches of the test that are known, given yet or not, which tell the columns.
  void Foresee(const Given& batch) { foreseen_.push_back(batch); }
  const std::vector<Given>& foreseen() const { return foreseen_; }
  /// Records that say no time have `micros`.
  void Add(Given batch, int64_t micros) { given_.emplace_back(std::move(batch), micros); }

  /// Throws if a path, a topic or a source is given that no query has asked for.
  void CheckAllRead() const;

  kernel::SourcePtr ForPath(const plan::TableRequest& request,
                            warehouse::WarehouseEnvironment& environment) override;
  kernel::SourcePtr ForFunction(const plan::TableFunctionRequest& request,
                                warehouse::WarehouseEnvironment& environment) override;

 private:
  using Environment = warehouse::WarehouseEnvironment;
  using Match = std::function<bool(const Given::Input&)>;
  /// Fills in what a row of a batch leaves out. It has the number of rows of that input before it.
  using Completion = std::function<void(Value::Items& row, const std::string& input, int64_t number,
                                        int64_t micros)>;

  /// What one kind of reader has of its inputs.
  struct Copy {
    std::string path;
    size_t batches_seen = 0;
    std::map<std::string, int64_t> rows;
  };

  /// Whether the test has an input that matches. Notes that `asked` has been asked for.
  bool Has(const std::string& asked, const Match& match);
  bool HasPath(const std::string& path, Environment& environment);
  Copy& CopyFor(const std::string& reader);
  kernel::SourcePtr Files(const std::string& path, const Options& options, bool streaming,
                          Environment& environment);
  kernel::SourcePtr Records(const std::string& name, const Match& match, const Schema& columns,
                            const Completion& complete, bool streaming, Environment& environment);
  kernel::SourcePtr Kafka(const Options& options, bool streaming, Environment& environment);
  kernel::SourcePtr Kinesis(const Options& options, bool streaming, Environment& environment);
  kernel::SourcePtr DataSource(const std::string& name, const Options& options, bool streaming,
                               Environment& environment);

  std::string folder_;
  std::vector<Given> foreseen_;
  std::vector<std::pair<Given, int64_t>> given_;
  std::map<std::string, Copy> copies_;
  std::set<Given::Input> read_;
  std::set<std::string> asked_;
};

}  // namespace headrace::cli
