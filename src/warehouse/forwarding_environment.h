#pragma once

#include "plan/environment.h"

namespace headrace::warehouse {

/// The base of environments that add a few names to those of another.
class ForwardingEnvironment : public plan::Environment {
 public:
  explicit ForwardingEnvironment(plan::Environment& outer) : outer_(outer) {}

  plan::FoundTable FindTable(const plan::TableRequest& request) override {
    return outer_.FindTable(request);
  }
  kernel::SourcePtr CallTableFunction(const plan::TableFunctionRequest& request) override {
    return outer_.CallTableFunction(request);
  }
  plan::FunctionBinder FindFunction(const std::string& name) const override {
    return outer_.FindFunction(name);
  }
  sql::ExprPtr FindParameter(const std::string& name) const override {
    return outer_.FindParameter(name);
  }
  Settings settings() const override { return outer_.settings(); }
  std::string current_catalog() const override { return outer_.current_catalog(); }
  std::string current_schema() const override { return outer_.current_schema(); }

 private:
  plan::Environment& outer_;
};

}  // namespace headrace::warehouse
