#include "state/key_list.h"

#include "state/key_hash.h"

namespace headrace::state {

void KeyList::Fill(const RowEncoder& keys, std::span<const uint32_t> rows,
                   std::string_view prefix) {
  bounds_.assign(1, 0);
  for (const uint32_t row : rows) {
    const size_t start = bounds_.back();
    bounds_.push_back(keys.Put(row, bytes_, start + prefix.size()));
    if (bytes_.size() < bounds_.back()) bytes_.resize(bounds_.back());  // A key of no columns.
    std::ranges::copy(prefix, bytes_.data() + start);
  }
  hashes_.resize(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) hashes_[i] = KeyHash(key(i));
}

}  // namespace headrace::state
