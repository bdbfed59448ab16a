#include "pipeline/project/magic_cells.h"

#include <fmt/format.h>

#include "base/log.h"
#include "base/text.h"

namespace headrace::pipeline {

void WarnOfMagicCell(const std::string& place, const std::string& magic) {
  Warn(fmt::format("{}: a pipeline passes over this {} cell", place, magic));
}

void WarnOfMagicCells(std::string_view text, const std::string& file) {
  constexpr std::string_view kMagic = "-- MAGIC ";
  if (!text.starts_with("-- Databricks notebook source")) return;
  int number = 0;
  bool is_known = false;  // Whether this cell's command has been seen.
  for (const std::string& line : SplitText(text, '\n')) {
    ++number;
    if (line.starts_with("-- COMMAND -")) is_known = false;
    if (is_known || !line.starts_with(kMagic)) continue;
    const std::string_view code = Trim(std::string_view(line).substr(kMagic.size()));
    is_known = !code.empty();
    if (code.starts_with('%') && !code.starts_with("%md"))
      WarnOfMagicCell(fmt::format("{}:{}", file, number),
                      std::string(code.substr(0, code.find(' '))));
  }
}

}  // namespace headrace::pipeline
