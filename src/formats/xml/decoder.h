#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "formats/xml/document.h"
#include "kernel/batch.h"

namespace headrace::formats {

/// Moves XML elements into the fields of one struct type. One thread uses it at a time.
class XmlDecoder {
 public:
  /// What a value that fits no column leads to.
  enum class Strays { kEndRecord, kPassOver, kRescue };

  /// Throws for a type that XML cannot hold. `options` outlives the decoder.
  XmlDecoder(const Schema& schema, const XmlOptions& options, Strays strays);
  ~XmlDecoder();

  /// Gives `row` of each column that is not null a value or NULL.
  void Decode(pugi::xml_node element, std::span<kernel::ColumnWriter* const> columns, size_t row);

  /// Of the last element: what is wrong with the first value that does not fit, or empty.
  const std::string& first_incompatibility() const { return first_incompatibility_; }
  /// Whether it had a member for which there is no field.
  bool met_unknown() const { return met_unknown_; }

  /// A value that reached no column, with the names that lead to it.
  struct Rescued {
    std::vector<std::string> path;
    std::string text;
  };
  std::span<const Rescued> rescued() const { return rescued_; }

 private:
  struct Node;
  using Writer = kernel::ColumnWriter;

  template <class Columns>
  bool Fields(Node& node, const XmlMember& holder, Columns column_of, size_t row);
  /// Each of these says whether to read on.
  bool Any(Node& node, const XmlMember& member, Writer& out, size_t row);
  bool Entries(Node& node, const XmlMember& member, Writer& out, size_t row);
  bool Scalar(const XmlMember& member, Writer& out, size_t row);
  void Rescue(const XmlMember& member);
  void RescueAttributes(const XmlMember& member);

  const XmlOptions& options_;
  Strays strays_;
  std::unique_ptr<Node> root_;
  std::vector<std::string_view> path_;
  std::string buffer_;
  std::string first_incompatibility_;
  bool met_unknown_ = false;
  std::vector<Rescued> rescued_;
};

}  // namespace headrace::formats
