#include "jobs/script_task.h"

#include <nlohmann/json.hpp>

namespace headrace::jobs {

std::string ScriptTask::ToJson() const {
  using Texts = std::map<std::string, std::string>;
  return nlohmann::json{{"parameters", Texts(parameters.begin(), parameters.end())},
                        {"settings", Texts(settings.begin(), settings.end())},
                        {"import_path", packages.import_path},
                        {"requirements", packages.requirements},
                        {"entry_point", entry_point},
                        {"values_folder", values_folder}}
      .dump();
}

}  // namespace headrace::jobs
