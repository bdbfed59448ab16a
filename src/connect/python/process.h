#pragma once

#include <sys/types.h>

#include <initializer_list>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace headrace::connect {

/// A child that runs a module of the `headrace` package, and the channel to it. A message is a
/// count of parts, then each part's size and bytes; numbers are 64-bit and little-endian. The child
/// ends when the channel closes, so it never outlives this process for long.
class PythonProcess {
 public:
  explicit PythonProcess(const std::string& module, const std::string& argument = "");
  /// Waits for the child to end.
  ~PythonProcess();
  PythonProcess(const PythonProcess&) = delete;
  PythonProcess& operator=(const PythonProcess&) = delete;

  /// Any thread may call it. If the child has ended, Receive tells.
  void Send(std::initializer_list<std::string_view> parts);
  /// One thread at a time. Throws, saying how, if the child has ended. A child that has not
  /// answered three seconds after the StopScope was stopped is killed.
  std::vector<std::string> Receive();
  /// Tells the child that nothing more will be sent.
  void Finish();
  /// Has the child end at once. Any thread may call it.
  void Abandon();

 private:
  void AwaitMessage();
  void Read(void* buffer, size_t size);
  Error Ended();

  pid_t id_ = 0;
  int channel_ = -1;
  std::mutex sending_;
  std::optional<int> status_;
};

}  // namespace headrace::connect
