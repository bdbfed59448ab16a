#include "state/blocks.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "storage/temporary_folder.h"

namespace headrace::state {

BlockStore::~BlockStore() {
  budget_.buffered_bytes -= memory_bytes_;
  if (file_ >= 0) ::close(file_);
}

BlockStore::Block BlockStore::Keep(std::string bytes) {
  const size_t size = bytes.size();
  const auto room = static_cast<int64_t>(bytes.capacity());
  if (budget_.buffered_bytes + room <= budget_.bytes_max / 2) {
    budget_.buffered_bytes += room;
    memory_bytes_ += room;
    return {size, std::move(bytes)};
  }
  std::call_once(opened_, [&] {
    std::string name = std::filesystem::temp_directory_path() / "headrace-rows-XXXXXX";
    file_ = ::mkostemp(name.data(), O_CLOEXEC);
    if (file_ < 0) throw storage::SpillFailure(std::strerror(errno));
    ::unlink(name.c_str());
  });
  const int64_t offset = file_bytes_.fetch_add(std::ssize(bytes));
  for (int64_t done = 0; done < std::ssize(bytes);) {
    const ssize_t written = ::pwrite(file_, bytes.data() + done, size - done, offset + done);
    if (written < 0) throw storage::SpillFailure(std::strerror(errno));
    done += written;
  }
  return {size, {}, offset};
}

std::string_view BlockStore::Read(const Block& block, size_t start, size_t size,
                                  std::string& scratch) const {
  if (block.offset < 0) return std::string_view(block.bytes).substr(start, size);
  scratch.resize(size);
  const int64_t offset = block.offset + static_cast<int64_t>(start);
  for (int64_t done = 0; done < std::ssize(scratch);) {
    const ssize_t read = ::pread(file_, scratch.data() + done, size - done, offset + done);
    if (read <= 0) throw storage::SpillFailure(std::strerror(errno));
    done += read;
  }
  return scratch;
}

}  // namespace headrace::state
