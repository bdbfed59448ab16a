#pragma once

#include <memory>

#include "delta/actions.h"

namespace headrace::delta {

/// The files of a snapshot, in the order of the log, each once by its DataFile::Key.
///
/// Lists share their structure: a copy costs nothing, and With costs the logarithm of the size for
/// each file that it is given. The first access to the files themselves builds a vector of them,
/// which the list and its copies keep. Any number of threads may read a list.
class FileList {
 public:
  FileList() = default;
  FileList& operator=(const Files& files);

  /// This list without `removes`, and then with `adds`. An added file takes the place of the one
  /// with its key, or else goes to the end.
  FileList With(const Files& removes, const Files& adds) const;

  size_t size() const;
  bool empty() const { return size() == 0; }
  /// The greatest `time_millis`; INT64_MIN if there is no file.
  int64_t LatestMillis() const;
  bool AllHaveRowIds() const;

  const Files& vector() const;
  operator const Files&() const { return vector(); }
  Files::const_iterator begin() const { return vector().begin(); }
  Files::const_iterator end() const { return vector().end(); }
  const FilePtr& operator[](size_t position) const { return vector()[position]; }
  const FilePtr& at(size_t position) const { return vector().at(position); }

  bool operator==(const FileList& other) const { return vector() == other.vector(); }

 private:
  struct State;

  std::shared_ptr<const State> state_;  ///< Null for a list that never had a file.
};

}  // namespace headrace::delta
