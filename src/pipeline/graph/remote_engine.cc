#include "pipeline/graph/remote_engine.h"

namespace headrace::pipeline {

std::string EngineIncompatibility(const dataflow::StreamState& state, const Project& project) {
  if (state.operators.empty()) return "";
  const dataflow::Traits& traits = state.operators[0].traits;
  const std::string was = traits.contains(kEngineTrait) ? traits.at(kEngineTrait) : "Headrace";
  const std::string is = project.remote ? project.remote->name() : "Headrace";
  return was == is ? ""
                   : fmt::format("its state was kept on {}, and this update is on {}", was, is);
}

}  // namespace headrace::pipeline
