#pragma once

#include "session/session.h"

namespace headrace::cli {

/// What `word` may be the start of: a schema, a table, or a column of a table that `statement`
/// names; failing those, a keyword or a function.
std::vector<std::string> Completions(session::Session& session, const std::string& word,
                                     const std::string& statement);

}  // namespace headrace::cli
