#pragma once

#include <string>
#include <vector>

// SQL files and SQL notebooks. The `headrace` package reads those that have Python.
namespace headrace::pipeline {

struct SqlNotebook {
  struct Part {
    std::string text;
    /// The file, or the cell of a Jupyter notebook, as errors name it.
    std::string source;
  };
  struct MagicCell {
    std::string place;
    std::string command;
  };

  /// Whether `path` is a `.sql` file, or a Jupyter notebook in SQL.
  static bool Is(const std::string& path);
  static SqlNotebook Read(const std::string& path);

  std::vector<Part> parts;
  /// The cells that are neither SQL of the notebook's own nor text.
  std::vector<MagicCell> magic_cells;
};

}  // namespace headrace::pipeline
