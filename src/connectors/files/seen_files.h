#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "connectors/files/file_stamp.h"
#include "connectors/files/listing.h"
#include "connectors/files/origin.h"
#include "dataflow/stream_source.h"

namespace headrace::connectors {

/// The files that a stream has read, by their resolved locations, kept in immutable lists. Each
/// list is more than twice as long as the next, so there are few, and an entry is rewritten only a
/// few times in its life.
///
/// A file's name is its path from the origin's folder, or its whole location if it lies elsewhere.
class SeenFiles {
 public:
  struct Stamped {
    std::string relative;
    FileStamp stamp;
  };

  /// Loads the lists in `folder` that `position` names, which may be of another origin.
  SeenFiles(storage::FileSystem& files, Origin origin, std::string folder,
            const dataflow::Position& position);

  /// How the source at `origin` relates to the one that stored `position`, which may be of any
  /// kind.
  static dataflow::Kinship KinshipWith(storage::FileSystem& files, const Origin& origin,
                                       const ListingOptions& listing, const std::string& folder,
                                       const dataflow::Position& position);

  /// Of a listed file; null if it has not been read. Valid until the next Add.
  const FileStamp* Find(std::string_view relative) const;
  /// Of a listed file. It differs from `relative` where that passes through a link.
  std::string NameOf(std::string_view relative) const;

  /// Each once. Valid until the next Add.
  std::vector<std::string_view> Names() const;

  /// Writes a list, and returns the position at which `files` have been read too.
  dataflow::Position Add(std::span<const Stamped> files);

 private:
  struct Entry {
    FileStamp stamp;
    size_t path_at = 0;
    size_t path_size = 0;
  };
  struct List {
    std::string name;
    size_t count = 0;
  };

  std::string_view PathOf(const Entry& entry) const {
    return std::string_view(paths_).substr(entry.path_at, entry.path_size);
  }
  const FileStamp* Named(std::string_view name) const;
  std::string NameAt(const std::string& location) const;
  void Append(std::string_view name, FileStamp stamp);
  /// Puts the entries from `first` on into `slots_`.
  void Index(size_t first);
  /// The slot that has the path, or the free one for it.
  size_t SlotOf(std::string_view relative) const;
  /// Returns the list's origin, unless it is of the first version.
  std::optional<Origin> Load(const std::string& name);
  /// Renames the entries, which were named from `then`.
  void Rebase(const Origin& then);
  /// Changes a file's location and stamp if one of `moves` has taken it along.
  void Follow(std::span<const Move> moves, std::string& location, FileStamp& stamp) const;
  void Write(const List& list) const;

  storage::FileSystem& files_;
  Origin origin_;
  std::string folder_;
  /// Oldest first. Each has the next `count` of `entries_`; a later entry for a file wins.
  std::vector<List> lists_;
  // There may be millions, which a map with a node for each would take seconds to load.
  std::vector<Entry> entries_;
  std::string paths_;
  /// An open hash table of positions in `entries_`, counted from 1.
  std::vector<uint32_t> slots_;
};

}  // namespace headrace::connectors
