#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/options.h"

// The one table of settings. Whatever takes a setting from a user checks it here.
namespace headrace {

/// Throws for a setting that Headrace refuses, or a value that it cannot have. Warns once of an
/// unknown key of Spark's, Hadoop's or a pipeline's; any other key is the user's own.
void CheckSetting(const std::string& key, const std::string& value);
void CheckSettings(const Options& configuration);

/// Spark's name for a setting that Databricks SQL's SET calls `key`, or else `key`.
std::string SparkNameOf(const std::string& key);
/// Checks and carries out `SET key = value`.
void ApplySet(Options& configuration, const std::string& key, const std::string& value);

/// The value of a setting that is not set, if it has one.
std::optional<std::string> DefaultOfSetting(std::string_view key);

/// Whether the setting can change a query's rows.
bool IsQuerySetting(std::string_view key);
/// Text that changes with any such setting. Empty for the defaults.
std::string SettingsFingerprint(const Options& configuration);

/// The text of docs/settings.md.
std::string SettingsReference();

}  // namespace headrace
