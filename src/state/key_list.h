#pragma once

#include "state/cells.h"

namespace headrace::state {

/// The keys of the rows of a batch. Knowing those that come next, a store can fetch their entries
/// from memory while it works on one.
class KeyList {
 public:
  /// With `is_tagged`, each key starts with a byte that its hash leaves out.
  explicit KeyList(bool is_tagged) : tag_bytes_(is_tagged ? 1 : 0) {}

  void Clear();
  /// `cells` is the key without a tag.
  void Add(std::string_view cells);
  /// Takes the last `columns` of `batch`, in place of what it had.
  void Fill(const kernel::Batch& batch, size_t columns);
  void SetTags(char tag);

  size_t size() const { return hashes_.size(); }
  std::string_view key(size_t row) const {
    return {bytes_.data() + bounds_[row], bytes_.data() + bounds_[row + 1]};
  }
  size_t hash(size_t row) const { return hashes_[row]; }

 private:
  size_t tag_bytes_;
  std::string bytes_;
  std::vector<size_t> bounds_ = {0};
  std::vector<size_t> hashes_;
};

}  // namespace headrace::state
