#include "cli/testing/confined_files.h"

#include "base/error.h"
#include "storage/forwarding_file_system.h"
#include "storage/resolved_path.h"

namespace headrace::cli {
namespace {

class ConfinedFiles final : public storage::ForwardingFileSystem {
 public:
  ConfinedFiles(const std::shared_ptr<FileSystem>& files, const std::string& folder)
      : ForwardingFileSystem(files), files_(*files), folder_(ResolvedPath(*files, folder) + "/") {}

  std::unique_ptr<storage::WritableFile> Create(const std::string& path) override {
    return files_.Create(Checked(path));
  }
  bool PutIfAbsent(const std::string& path, std::string_view bytes) override {
    return files_.PutIfAbsent(Checked(path), bytes);
  }
  void Put(const std::string& path, std::string_view bytes) override {
    files_.Put(Checked(path), bytes);
  }
  void Remove(const std::string& path) override { files_.Remove(Checked(path)); }

 private:
  std::string Forward(const std::string& path) override { return path; }

  const std::string& Checked(const std::string& path) const {
    if (ResolvedPath(files_, path).starts_with(folder_)) return path;
    throw Error("WRITE_OUTSIDE_TEST", "a test writes only to its own warehouse, and not to {}",
                path);
  }

  FileSystem& files_;
  std::string folder_;
};

}  // namespace

std::shared_ptr<storage::FileSystem> WritableOnlyIn(
    const std::shared_ptr<storage::FileSystem>& files, const std::string& folder) {
  return std::make_shared<ConfinedFiles>(files, folder);
}

}  // namespace headrace::cli
