#pragma once

// How a pipeline's full refresh shows in a table's log, for the streams that read the table.
namespace headrace::connectors {

/// The operation of the commit that empties the table.
inline constexpr const char* kFullRefreshOperation = "FULL REFRESH";

/// An app id in that commit if the table's sources no longer hold all of its rows.
inline constexpr const char* kLossyRefreshApp = "headrace/lossy-refresh";

}  // namespace headrace::connectors
