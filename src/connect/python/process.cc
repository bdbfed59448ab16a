#include "connect/python/process.h"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/cancel.h"
#include "base/programs.h"
#include "base/scheduler.h"
#include "base/stop_scope.h"

namespace headrace::connect {
namespace {

constexpr int kChildChannel = 3;
constexpr uint64_t kPartsMax = 16;

int WaitFor(pid_t id) {
  int status = 0;
  while (::waitpid(id, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

}  // namespace

PythonProcess::PythonProcess(const std::string& module, const std::string& argument) {
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw Error("PYTHON_NOT_STARTED", "cannot open a channel: {}", std::strerror(errno));
  }
  const std::string python = PythonProgram();
  const char* arguments[] = {
      python.c_str(), "-P", "-m", module.c_str(), argument.empty() ? nullptr : argument.c_str(),
      nullptr};
  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_adddup2(&files, ends[1], kChildChannel);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);  // To the empty mask.
  const int failure = ::posix_spawnp(&id_, python.c_str(), &files, &attributes,
                                     const_cast<char**>(arguments), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  ::close(ends[1]);
  channel_ = ends[0];
  if (failure == 0) return;
  ::close(channel_);
  throw Error("PYTHON_NOT_STARTED", "cannot start {}: {}", python, std::strerror(failure))
      .Hint("set HEADRACE_PYTHON to a Python that has the headrace package");
}

PythonProcess::~PythonProcess() {
  Finish();
  if (!status_) WaitFor(id_);
  ::close(channel_);
}

void PythonProcess::Finish() { ::shutdown(channel_, SHUT_WR); }

void PythonProcess::Abandon() { ::shutdown(channel_, SHUT_RDWR); }

void PythonProcess::Send(std::initializer_list<std::string_view> parts) {
  std::string message;
  const auto add_number = [&](uint64_t number) {
    message.append(reinterpret_cast<const char*>(&number), sizeof number);
  };
  add_number(parts.size());
  for (const std::string_view part : parts) {
    add_number(part.size());
    message += part;
  }
  const std::lock_guard lock(sending_);
  for (std::string_view rest = message; !rest.empty();) {
    const ssize_t sent = ::send(channel_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    rest.remove_prefix(std::max<ssize_t>(sent, 0));
  }
}

void PythonProcess::AwaitMessage() {
  // A quick call keeps its slot, so that no more workers run than there are cores.
  constexpr int kQuickMillis = 50;
  constexpr int kGraceMillis = 3000;
  pollfd channel{channel_, POLLIN};
  if (::poll(&channel, 1, kQuickMillis) > 0) return;
  const BlockingScope waits;
  const std::stop_token stop = StopScope::Current();
  const int period_millis = stop.stop_possible() ? kQuickMillis : -1;
  for (int late_millis = 0; ::poll(&channel, 1, period_millis) <= 0;) {
    if (stop.stop_requested()) late_millis += kQuickMillis;
    if (late_millis < kGraceMillis) continue;
    ::kill(id_, SIGKILL);
    ThrowIfCanceled(stop);
  }
}

std::vector<std::string> PythonProcess::Receive() {
  if (!status_) AwaitMessage();
  uint64_t number = 0;
  Read(&number, sizeof number);
  Check(number > 0 && number <= kPartsMax, "Python sends whole messages");
  std::vector<std::string> parts(number);
  for (std::string& part : parts) {
    Read(&number, sizeof number);
    part.resize(number);
    Read(part.data(), part.size());
  }
  return parts;
}

void PythonProcess::Read(void* buffer, size_t size) {
  for (size_t filled = 0; filled < size;) {
    const ssize_t read = ::read(channel_, static_cast<char*>(buffer) + filled, size - filled);
    if (read == 0 || (read < 0 && errno != EINTR)) throw Ended();
    filled += std::max<ssize_t>(read, 0);
  }
}

Error PythonProcess::Ended() {
  if (!status_) status_ = WaitFor(id_);
  if (!WIFSIGNALED(*status_)) {
    return Error("PYTHON_PROCESS_ENDED", "Python exited with status {}", WEXITSTATUS(*status_));
  }
  if (WTERMSIG(*status_) == SIGINT) return Error(kCanceled, "stopped on request");
  return Error("PYTHON_PROCESS_ENDED", "Python was ended by a signal: {}",
               ::strsignal(WTERMSIG(*status_)));
}

}  // namespace headrace::connect
