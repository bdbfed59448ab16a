#pragma once

#include <string>
#include <vector>

namespace headrace::kernel {

/// Identifies the body of a call. Two calls with equal keys, result types and arguments are equal,
/// so the key holds all that the body depends on.
struct CallKey {
  /// The key as fingerprints store it: "cast[ansi,Europe/Paris,int]".
  std::string Fingerprint() const;
  bool operator==(const CallKey&) const = default;

  std::string name;
  /// The settings and constants that were bound into the body, in an order that `name` fixes.
  std::vector<std::string> parameters;
  /// Further text that only tells bodies apart. Nothing parses it.
  std::string digest;
};

}  // namespace headrace::kernel
