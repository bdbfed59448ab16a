#pragma once

#include <string>
#include <string_view>

// As on Databricks, a pipeline passes over the cells of a notebook that start with a magic command.
namespace headrace::pipeline {

void WarnOfMagicCell(const std::string& place, const std::string& magic);

/// Warns of each magic cell in `text`, if that is an exported SQL notebook.
void WarnOfMagicCells(std::string_view text, const std::string& file);

}  // namespace headrace::pipeline
