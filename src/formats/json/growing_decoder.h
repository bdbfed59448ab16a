#pragma once

#include "formats/json/decoder.h"
#include "formats/json/index.h"
#include "formats/rescued_values.h"

namespace headrace::formats {

/// Reads JSON texts as from_json does when its schema is inferred: what fits no field is rescued.
/// One thread uses it at a time.
class GrowingJsonDecoder {
 public:
  struct Shape {
    /// Of an object; or, if the texts are arrays, the one field `value`.
    Schema fields;
    bool is_array = false;
    /// Whether the struct has one more field, for what is rescued.
    bool rescues = false;
    /// Those of `fields` whose types the user gave. Only they may round a number without its
    /// rescue.
    Schema hinted;
  };

  GrowingJsonDecoder(Shape shape, const Options& options, const Settings& settings);

  /// Whether any text had fields beyond the shape, and values that do not fit it.
  struct Met {
    bool unknown = false;
    bool incompatibility = false;
  };
  void Decode(std::string_view text, kernel::ColumnWriter& out, size_t row, Met& met);

  /// The type that holds all the objects in `texts`, or else all the arrays; VOID if there are
  /// none. With `only_numbers`, other values are passed over.
  DataType Infer(const kernel::ColumnView& texts, size_t rows, bool of_arrays,
                 bool only_numbers = false);

 private:
  /// What is wrong with the record, or empty.
  std::string Read(std::string_view text, size_t row);

  Shape shape_;
  JsonOptions options_;
  JsonIndex index_;
  JsonDecoder decoder_;
  std::optional<size_t> corrupt_column_;
  std::vector<kernel::ColumnWriter*> columns_;
  RescuedValues rescued_;
  std::string wrapped_;
};

}  // namespace headrace::formats
