#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "formats/json/cursor.h"
#include "formats/json/options.h"
#include "kernel/batch.h"

namespace headrace::formats {

/// Moves JSON values into columns of one type. One thread uses it at a time.
///
/// A value that does not fit spoils the arrays and maps around it, up to the nearest struct field.
/// That field becomes NULL, and the rest is read.
class JsonDecoder {
 public:
  enum class Outcome {
    kDone,
    kIncompatibility,  ///< Valid, but no struct field took the blame for what does not fit.
    kInvalid,          ///< Not JSON as it stands.
  };

  /// A member that reached no column, or reached it rounded.
  struct Stray {
    enum class Cause { kUnknown, kOtherCase, kIncompatibility, kRounded };
    Cause cause;
    JsonCursor member;
    /// The field that it came close to, unless it is unknown.
    const Field* field;
  };

  /// Throws for a type that JSON cannot hold. `options` outlives the decoder. Unless it
  /// `notes_unknown`, members that the type lacks may be missing from the strays.
  JsonDecoder(const DataType& type, const JsonOptions& options, bool notes_unknown = true);
  ~JsonDecoder();

  /// From now on, a number that a DOUBLE rounds makes the nearest struct field a stray. That keeps
  /// its value. The fields that `except` has too are passed over.
  void NoteRounding(const DataType& except);

  /// Takes one value. After any outcome but kDone the caller makes the row NULL.
  Outcome Decode(JsonCursor& cursor, kernel::ColumnWriter& out, size_t row);
  /// The same for an object, with a column for each field of the struct type. Fields whose column
  /// is null are passed over.
  Outcome DecodeFields(JsonCursor& cursor, std::span<kernel::ColumnWriter* const> columns,
                       size_t row);

  /// Those of the last value, in order.
  std::span<const Stray> strays() const { return strays_; }
  /// What is wrong with the first stray that does not fit, or empty.
  std::string FirstIncompatibility() const;

 private:
  struct Node;
  using Writer = kernel::ColumnWriter;

  Outcome Any(Node& node, JsonCursor& cursor, Writer& out, size_t row);
  Outcome Container(Node& node, JsonCursor& cursor, Writer& out, size_t row);
  Outcome List(Node& node, JsonCursor& cursor, Writer& out, size_t row);
  template <class Columns>
  Outcome Object(Node& node, JsonCursor& at, Columns column_of, size_t row);
  /// Takes any member; false if it is not valid.
  template <class Columns>
  bool Member(Node& object, JsonCursor& cursor, Columns column_of, size_t row);
  /// Takes a member's name, and gives its field. Null if the name is not valid, and for a stray
  /// that it has noted; else a stray has a node without a field.
  Node* FindMember(Node& object, JsonCursor& cursor, bool& valid);
  bool SetScalar(const JsonScalar& scalar, Writer& out, size_t row) const;
  bool SetFromString(std::string_view text, Writer& out, size_t row) const;
  Outcome SetAsText(JsonCursor start, JsonCursor& cursor, Writer& out, size_t row);

  const JsonOptions& options_;
  bool notes_unknown_;
  DataType type_;
  std::unique_ptr<Node> root_;
  std::vector<Stray> strays_;
  /// Whether the member in hand has a rounded number.
  bool has_rounded_ = false;
  std::string text_;
};

}  // namespace headrace::formats
