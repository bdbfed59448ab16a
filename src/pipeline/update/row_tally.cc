#include "pipeline/update/row_tally.h"

namespace headrace::pipeline {

RowTally::RowTally(Flow& flow, Progress& progress)
    : flow_(flow),
      progress_(progress),
      committed_rows_(progress.Of(flow.label).rows),
      committed_dropped_(progress.Of(flow.label).dropped) {
  Discard();
}

RowTally::~RowTally() {
  progress_.Change(flow_.label, [&](FlowReport& report) {
    report.rows = committed_rows_;
    report.dropped = committed_dropped_;
  });
}

dataflow::Step RowTally::Counting() {
  return dataflow::LookStep([this](const kernel::Batch& batch) {
    rows_ += static_cast<int64_t>(batch.rows());
    Show();
  });
}

void RowTally::Discard() {
  rows_ = 0;
  flow_.quality.Take();
}

const FlowMetrics& RowTally::Seal() {
  return sealed_ = {rows_.exchange(0), flow_.quality.Take(), deleted_rows_};
}

void RowTally::OnCommit() {
  committed_rows_ += *sealed_.output_rows;
  committed_dropped_ += sealed_.quality.dropped;
  Show();
}

void RowTally::Note(const std::string& note) {
  progress_.Change(flow_.label, [&](FlowReport& report) { report.note = note; });
}

void RowTally::Show() {
  progress_.Change(flow_.label, [&](FlowReport& report) {
    report.rows = committed_rows_ + rows_;
    report.dropped = committed_dropped_ + flow_.quality.dropped();
  });
}

}  // namespace headrace::pipeline
