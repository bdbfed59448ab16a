#include "state/key_list.h"

#include "state/key_hash.h"

namespace headrace::state {

void KeyList::Clear() {
  bounds_.resize(1);
  hashes_.clear();
}

void KeyList::Add(std::string_view cells) {
  const size_t start = bounds_.back() + tag_bytes_, end = start + cells.size();
  if (end > bytes_.size()) bytes_.resize(2 * end);
  cells.copy(bytes_.data() + start, cells.size());
  bounds_.push_back(end);
  hashes_.push_back(KeyHash(cells));
}

void KeyList::Fill(const kernel::Batch& batch, size_t columns) {
  Clear();
  const RowEncoder keys(batch, batch.columns() - columns, columns);
  const size_t rows = batch.rows();
  for (size_t row = 0; row < rows; ++row)
    bounds_.push_back(keys.Put(row, bytes_, bounds_.back() + tag_bytes_));
  hashes_.resize(rows);
  for (size_t row = 0; row < rows; ++row) hashes_[row] = KeyHash(key(row).substr(tag_bytes_));
}

void KeyList::SetTags(char tag) {
  for (size_t row = 0; row < size(); ++row) bytes_[bounds_[row]] = tag;
}

}  // namespace headrace::state
