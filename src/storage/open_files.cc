#include "storage/open_files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdint>

namespace headrace::storage {
namespace {

/// These also refuse a lease when their server has granted them none.
bool IsOnNetwork(int fd) {
  constexpr uint32_t kCifs = 0xFF534D42, kSmb2 = 0xFE534D42;
  struct statfs system{};
  if (::fstatfs(fd, &system) != 0) return true;
  const auto type = static_cast<uint32_t>(system.f_type);
  return type == NFS_SUPER_MAGIC || type == kCifs || type == kSmb2;
}

}  // namespace

std::optional<bool> IsOpenForWriting(const std::string& path) {
  const int fd = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) return std::nullopt;
  // The kernel grants a read lease only while nobody writes. A writer that comes during the lease
  // raises a signal here: SIGIO would end the process, and SIGURG does nothing.
  ::fcntl(fd, F_SETSIG, SIGURG);
  std::optional<bool> is_open;
  if (::fcntl(fd, F_SETLEASE, F_RDLCK) == 0) {
    ::fcntl(fd, F_SETLEASE, F_UNLCK);
    is_open = false;
  } else if (errno == EAGAIN && !IsOnNetwork(fd)) {
    is_open = true;
  }
  ::close(fd);
  return is_open;
}

}  // namespace headrace::storage
