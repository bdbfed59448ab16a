#pragma once

#include "warehouse/environment.h"

namespace headrace::pipeline {

/// Takes the place of the paths, topics and other outside sources that a pipeline's queries read.
/// Each call gives null for one that is to be read as it is.
class StandIns {
 public:
  virtual ~StandIns() = default;

  /// For format.`path`.
  virtual kernel::SourcePtr ForPath(const plan::TableRequest& request,
                                    warehouse::WarehouseEnvironment& environment) = 0;
  virtual kernel::SourcePtr ForFunction(const plan::TableFunctionRequest& request,
                                        warehouse::WarehouseEnvironment& environment) = 0;
};

}  // namespace headrace::pipeline
