#pragma once

#include "kernel/rel.h"

namespace headrace::kernel {

/// Checkpoints store fingerprints and digests of them, so the text is a stored format. A change to
/// it, or to a function's CallKey, needs a new version and a way to compare with the earlier one.
inline constexpr int kFingerprintVersion = 1;

/// Text that two plans share only if they are equal, in any process. Names of columns and aliases
/// are no part of it.
std::string Fingerprint(const Rel& rel);

}  // namespace headrace::kernel
