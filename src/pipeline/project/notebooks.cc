#include "pipeline/project/notebooks.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "pipeline/project/source_files.h"

namespace headrace::pipeline {
namespace {

using Json = nlohmann::json;

bool IsJupyter(const std::string& path) { return Lower(path).ends_with(".ipynb"); }

/// The magic command that `code` starts with, or empty.
std::string CommandOf(std::string_view code) {
  return std::string(code.starts_with('%') ? code.substr(0, code.find_first_of(" \r\n")) : "");
}

void AddMagicCell(SqlNotebook& notebook, std::string place, std::string command) {
  if (!command.empty() && !command.starts_with("%md"))
    notebook.magic_cells.push_back({std::move(place), std::move(command)});
}

/// The code of a `-- MAGIC` line, or empty.
std::string_view MagicCodeOf(std::string_view line) {
  constexpr std::string_view kBlankBytes = " \t\u00A0";
  for (const std::string_view mark : {"--", "MAGIC"}) {
    if (!line.starts_with(mark)) return "";
    line.remove_prefix(std::min(line.find_first_not_of(kBlankBytes, mark.size()), line.size()));
  }
  return Trim(line);
}

SqlNotebook ReadExported(const std::string& path) {
  SqlNotebook notebook{{{ReadProjectFile(path), path}}};
  const std::vector<std::string> lines = SplitText(notebook.parts[0].text, '\n');
  if (lines.empty() || !Trim(lines[0]).ends_with("-- Databricks notebook source")) return notebook;
  bool is_known = false;  // Whether this cell's command has been seen.
  for (int number = 0; const std::string& line : lines) {
    ++number;
    if (line.starts_with("-- COMMAND -")) is_known = false;
    if (is_known) continue;
    const std::string_view code = MagicCodeOf(line);
    is_known = !code.empty();
    AddMagicCell(notebook, fmt::format("{}:{}", path, number), CommandOf(code));
  }
  return notebook;
}

SqlNotebook ReadJupyter(const std::string& path) {
  SqlNotebook notebook;
  const Json json = Json::parse(ReadProjectFile(path));
  for (int number = 0; const Json& cell : json.at("cells")) {
    const std::string source = fmt::format("{}, cell {}", path, ++number);
    if (cell.at("cell_type") != "code") continue;
    std::string text;
    for (const Json& line : cell.at("source")) text += line.get<std::string>();
    const std::string command = CommandOf(Trim(text));
    if (command == "%sql") text.replace(text.find('%'), command.size(), command.size(), ' ');
    if (command.empty() || command == "%sql") {
      notebook.parts.push_back({std::move(text), source});
    } else {
      AddMagicCell(notebook, source + ":1", command);
    }
  }
  return notebook;
}

}  // namespace

bool SqlNotebook::Is(const std::string& path) {
  if (!IsJupyter(path)) return Lower(path).ends_with(".sql");
  const Json json = Json::parse(ReadProjectFile(path), nullptr, /*allow_exceptions=*/false);
  const Json::json_pointer language("/metadata/application~1vnd.databricks.v1+notebook/language");
  return json.contains(language) && json.at(language) == "sql";
}

SqlNotebook SqlNotebook::Read(const std::string& path) {
  try {
    return IsJupyter(path) ? ReadJupyter(path) : ReadExported(path);
  } catch (const Json::exception& error) {
    throw Error("MALFORMED_JSON", "{} is no Jupyter notebook of version 4: {}", path, error.what());
  }
}

}  // namespace headrace::pipeline
