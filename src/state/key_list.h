#pragma once

#include "state/cells.h"

namespace headrace::state {

/// The keys of some rows of a batch. Knowing those that come next, a store can fetch their entries
/// from memory while it works on one.
class KeyList {
 public:
  /// Each key is `prefix`, then a row of `keys`.
  void Fill(const RowEncoder& keys, std::span<const uint32_t> rows, std::string_view prefix = {});

  size_t size() const { return hashes_.size(); }
  std::string_view key(size_t index) const {
    return {bytes_.data() + bounds_[index], bytes_.data() + bounds_[index + 1]};
  }
  size_t hash(size_t index) const { return hashes_[index]; }

 private:
  std::string bytes_;
  std::vector<size_t> bounds_;
  std::vector<size_t> hashes_;
};

}  // namespace headrace::state
