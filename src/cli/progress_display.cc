#include "cli/progress_display.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "base/backoff.h"
#include "base/text.h"
#include "cli/terminal.h"

namespace headrace::cli {
namespace {

using pipeline::FlowReport;
using pipeline::FlowStatus;

constexpr auto kFrameTime = std::chrono::milliseconds(80);

bool IsLive() {
  const char* term = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) && (!term || std::string_view(term) != "dumb");
}

size_t TerminalRows() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 ? size.ws_row : 24;
}

std::string Duration(const FlowReport& report) { return fmt::format("{:.2f} s", report.Seconds()); }

std::string State(const FlowReport& report) {
  const bool noted = report.status == FlowStatus::kCompleted && !report.note.empty();
  return noted ? report.note : Lower(StatusText(report.status));
}

void PrintLine(const FlowReport& report) {
  std::string line = fmt::format("{}: {}", report.flow, Lower(StatusText(report.status)));
  if (report.status == FlowStatus::kCompleted) {
    line += fmt::format(", {} rows, {} dropped, {}{}", report.rows, report.dropped,
                        Duration(report), report.note.empty() ? "" : ", " + report.note);
  }
  fmt::print(stderr, "{}\n", Printable(line));
}

std::string Mark(FlowStatus status, size_t frame) {
  constexpr const char* kSpinner[] = {"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};
  const auto [mark, colour] = status == FlowStatus::kRunning ? std::pair{kSpinner[frame % 10], 36}
                              : status == FlowStatus::kCompleted ? std::pair{"✓", 32}
                              : status == FlowStatus::kFailed    ? std::pair{"✗", 31}
                                                                 : std::pair{"·", 2};
  return std::getenv("NO_COLOR") ? mark : fmt::format("\x1b[{}m{}\x1b[0m", colour, mark);
}

std::vector<std::string> TableLines(const std::vector<FlowReport>& flows, size_t frame) {
  std::vector<Columns::Cells> rows = {{"flow", "kind", "status", "rows", "dropped", "time"}};
  for (const FlowReport& flow : flows) {
    auto& cells = rows.emplace_back(Columns::Cells{Printable(flow.flow), flow.kind, State(flow)});
    if (flow.started)
      cells.insert(cells.end(), {WithCommas(flow.rows), WithCommas(flow.dropped), Duration(flow)});
  }
  Columns columns({false, false, false, true, true, true});
  for (const auto& cells : rows) columns.Measure(cells);
  std::vector<std::string> lines = {"  " + columns.Line(rows[0])};
  for (size_t i = 0; i < flows.size(); ++i)
    lines.push_back(Mark(flows[i].status, frame) + " " + columns.Line(rows[i + 1]));
  return lines;
}

}  // namespace

ProgressDisplay::ProgressDisplay()
    : live_(IsLive()),
      progress_(live_ ? nullptr : PrintLine),
      warnings_([this](const std::string& message) {
        const std::lock_guard lock(mutex_);
        Erase();
        fmt::print(stderr, "warning: {}\n", Printable(message, /*keep_lines=*/true));
      }) {
  if (!live_) return;
  painter_ = std::jthread([this](const std::stop_token& stop) {
    while (SleepFor(kFrameTime, stop)) {
      const std::lock_guard lock(mutex_);
      Draw(false);
    }
  });
}

void ProgressDisplay::Erase() {
  if (drawn_lines_ > 0) fmt::print(stderr, "\r\x1b[{}A\x1b[J", std::exchange(drawn_lines_, 0));
}

void ProgressDisplay::Draw(bool final) {
  std::vector<FlowReport> flows = progress_.Flows();
  if (flows.empty()) return;
  // Lines that scroll away or wrap cannot be drawn over.
  if (const size_t room = std::max<size_t>(TerminalRows(), 4) - 3; !final && flows.size() > room) {
    std::ranges::stable_partition(
        flows, [](const auto& flow) { return flow.status == FlowStatus::kRunning; });
    flows.resize(room);
  }
  const std::vector<std::string> lines = TableLines(flows, frame_++);
  const std::string text = JoinText(lines, "\x1b[K\n") + "\x1b[K\n";
  const std::string up = drawn_lines_ > 0 ? fmt::format("\r\x1b[{}A", drawn_lines_) : "";
  fmt::print(stderr, "{}{}{}\x1b[?7h\x1b[J", up, final ? "" : "\x1b[?7l", text);
  drawn_lines_ = final ? 0 : lines.size();
}

void ProgressDisplay::Finish() {
  painter_ = {};
  const std::lock_guard lock(mutex_);
  if (live_) Draw(true);
}

}  // namespace headrace::cli
