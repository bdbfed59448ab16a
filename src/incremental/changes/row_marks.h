#pragma once

#include <bit>
#include <map>

#include "delta/deletion_vectors.h"

namespace headrace::incremental {

/// Some rows of one file, which are added in any order. It takes a bit for each row of the file.
class RowMarks {
 public:
  void Add(uint64_t row) {
    if (row / 64 >= words_.size()) words_.resize(row / 64 + 1);
    words_[row / 64] |= uint64_t{1} << row % 64;
  }

  delta::RowNumbers Numbers() const {
    delta::RowNumbers rows;
    for (size_t i = 0; i < words_.size(); ++i) {
      for (uint64_t word = words_[i]; word != 0; word &= word - 1)
        rows.push_back(64 * i + std::countr_zero(word));
    }
    return rows;
  }

 private:
  std::vector<uint64_t> words_;
};

/// By the position of the file.
using RowsByFile = std::map<int32_t, RowMarks>;

}  // namespace headrace::incremental
