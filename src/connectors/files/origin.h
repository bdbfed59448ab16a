#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/files/source_options.h"
#include "dataflow/kinship.h"

namespace headrace::connectors {

/// Where a source's path led at one time. It is stored with what a stream learns of its files, so
/// that they are known again under another spelling, and after a move.
struct Origin {
  /// Where `path` leads now. A relative one starts at `base_folder`.
  static Origin Of(storage::FileSystem& files, const std::string& path,
                   const std::string& base_folder);
  /// For a folder of a checkpoint that has no origin stored, and is named after the path. Nullopt
  /// if that leads nowhere now, or was too long to be kept whole and is unlike that of `now`.
  static std::optional<Origin> OfFolder(storage::FileSystem& files, const std::string& folder,
                                        const Origin& now);
  static std::optional<Origin> FromLine(std::string_view line);
  std::string ToLine() const;

  /// As the query spelled it.
  std::string path;
  /// What of it follows `folder`: a glob, the name of a file, or nothing.
  std::string pattern;
  /// These three are resolved. Listed files are named from `folder`.
  std::string folder;
  std::string project;
  std::string volumes;

  bool operator==(const Origin&) const = default;
};

/// A folder whose files may have gone to another.
struct Move {
  std::string from;
  std::string to;
  /// The project or the warehouse went there. Otherwise a link or a mount leads there now, perhaps
  /// to other files of the same names.
  bool is_whole = false;
  /// Nothing says so but that the query has changed from one path to the other.
  bool is_guess = false;
};

/// What has moved since `then`, the most certain first.
std::vector<Move> MovesSince(storage::FileSystem& files, const Origin& then, const Origin& now);

/// Whether two paths are one, or stand for some of the same files. Where `now` has no files, their
/// folders decide.
dataflow::Kinship KinshipOf(storage::FileSystem& files, const Origin& then, const Origin& now,
                            const ListingOptions& listing);

/// `location` as seen from `folder`, which is empty for itself; nullopt if it lies elsewhere.
std::optional<std::string_view> PathWithin(std::string_view folder, std::string_view location);

/// `path`, from `base_folder` if it is relative.
std::string FullPath(const std::string& path, const std::string& base_folder);

}  // namespace headrace::connectors
