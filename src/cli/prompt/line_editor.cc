#include "cli/prompt/line_editor.h"

#include <editline/readline.h>
#include <fcntl.h>
#include <unistd.h>

#include <clocale>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "base/library.h"
#include "base/text.h"

namespace headrace::cli {
namespace {

constexpr int kHistoryMax = 1000;

const Library& Libedit() {
  static const Library library("libedit.so.0");
  return library;
}

/// libedit's function or variable of that name.
#define LIBEDIT(name) (*Libedit().Find<decltype(::name)>(#name))

LineEditor* current = nullptr;
volatile std::sig_atomic_t interrupted = 0;

/// Makes the file, for its owner alone. Empty if there is nowhere to keep it.
std::string HistoryPath() {
  const char *state = std::getenv("XDG_STATE_HOME"), *home = std::getenv("HOME");
  if (!(state && *state) && !home) return "";
  const std::filesystem::path path =
      (state && *state ? std::string(state) : home + std::string("/.local/state")) +
      "/headrace/sql_history";
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  const int file = ::open(path.c_str(), O_CREAT | O_WRONLY | O_CLOEXEC, 0600);
  return file >= 0 && ::close(file) == 0 ? path : "";
}

bool MayHoldSecret(const std::string& statement) {
  const std::string text = Lower(statement);
  return std::ranges::any_of(
      std::array{"connection", "password", "secret", "token", "jaas", "credential", "accesskey",
                 "access_key", "privatekey", "account.key", "user.info", "ssl.key", "sig="},
      [&](const char* word) { return text.find(word) != std::string::npos; });
}

}  // namespace

LineEditor::LineEditor(Completer complete)
    : complete_(std::move(complete)), history_path_(HistoryPath()) {
  // The library would look for descriptions of terminals only where it was built.
  ::setenv("TERMINFO_DIRS", "/etc/terminfo:/lib/terminfo:/usr/share/terminfo", /*replace=*/0);
  std::setlocale(LC_CTYPE, "C.UTF-8");
  static char breaks[] = " \t\n,()=<>+-*/%|;:'\"";
  LIBEDIT(rl_readline_name) = "headrace";
  LIBEDIT(rl_outstream) = stderr;
  LIBEDIT(rl_basic_word_break_characters) = breaks;
  LIBEDIT(rl_completer_word_break_characters) = breaks;
  LIBEDIT(rl_attempted_completion_function) = &Complete;
  LIBEDIT(stifle_history)(kHistoryMax);
  if (!history_path_.empty()) LIBEDIT(read_history)(history_path_.c_str());
  current = this;
}

LineEditor::~LineEditor() { current = nullptr; }

char** LineEditor::Complete(const char* word, int, int) {
  LIBEDIT(rl_attempted_completion_over) = 1;  // Or it would offer the names of files.
  try {
    current->matches_ = current->complete_(word, current->text_ + LIBEDIT(rl_line_buffer));
  } catch (...) {  // Nothing may be thrown through the library.
    current->matches_.clear();
  }
  const bool goes_on = current->matches_.size() == 1 && current->matches_[0].ends_with('.');
  LIBEDIT(rl_completion_append_character) = goes_on ? '\0' : ' ';
  return LIBEDIT(rl_completion_matches)(word, &NextMatch);
}

char* LineEditor::NextMatch(const char*, int number) {
  const std::vector<std::string>& matches = current->matches_;
  return number < std::ssize(matches) ? ::strdup(matches[number].c_str()) : nullptr;
}

std::optional<std::string> LineEditor::ReadStatement() {
  struct sigaction action{};
  // A signal that comes between two reads ends neither, so an alarm follows it.
  action.sa_handler = [](int signal) {
    interrupted = 1;
    if (signal == SIGINT) ::alarm(1);
  };
  for (const int signal : {SIGINT, SIGALRM}) ::sigaction(signal, &action, nullptr);
  for (text_.clear(); !Trim(text_).ends_with(';');) {
    ::alarm(0);
    interrupted = 0;
    const std::unique_ptr<char, void (*)(void*)> line(
        LIBEDIT(readline)(text_.empty() ? "headrace> " : "        > "), std::free);
    if (interrupted) {
      text_.clear();
      std::fputc('\n', stderr);
    } else if (!line) {
      return std::nullopt;
    } else if (!text_.empty() || !Trim(line.get()).empty()) {
      text_ += line.get() + std::string("\n");
    }
  }
  Remember(std::string(Trim(text_)));
  return text_;
}

void LineEditor::Remember(const std::string& statement) {
  if (MayHoldSecret(statement)) return;
  LIBEDIT(add_history)(statement.c_str());
  if (!history_path_.empty()) LIBEDIT(write_history)(history_path_.c_str());
}

}  // namespace headrace::cli
