#pragma once

#include "base/text.h"
#include "functions/binding/call.h"

namespace headrace::functions {

using Binder = ExprPtr (*)(Call&);

/// The binder that applies a function of one row; see rows.h.
template <auto function>
ExprPtr Rows(Call& call) {
  return call.Map(function);
}

/// `bind` with ANSI mode off, for the try_ functions.
template <Binder bind>
ExprPtr Lenient(Call& call) {
  call.settings.ansi = false;
  return WithNullable(bind(call), true);
}

/// `bind` with ANSI mode on, for a function that fails whatever the mode.
template <Binder bind>
ExprPtr Strict(Call& call) {
  call.settings.ansi = true;
  return bind(call);
}

/// One entry of the registry. Entries that share a name are overloads.
struct Function {
  /// `body` is a Binder, or a lambda without captures that is a function of one row.
  template <class Body>
  constexpr Function(Text signature, Text summary, Body body)
      : signature(signature), summary(summary) {
    if constexpr (std::is_convertible_v<Body, Binder>) {
      bind = body;
    } else {
      bind = [](Call& call) { return call.Map(Body()); };
    }
  }
  constexpr Function(Text signature, Text summary, Binder bind)
      : signature(signature), summary(summary), bind(bind) {}

  /// See signature.h.
  Text signature;
  /// For the reference. Empty for what only PySpark's own code calls.
  Text summary;
  Binder bind = nullptr;
  bool never_fails = false;
};

/// Marks a function that no row can make fail. It matters for those that are usual in filters.
constexpr Function NeverFailing(Function function) {
  function.never_fails = true;
  return function;
}

/// The functions of one source file. Groups with one topic make one section of the reference.
struct FunctionGroup {
  Text topic;
  std::span<const Function> functions;
  FunctionKind kind = FunctionKind::kScalar;
};

/// Every group, in the order of the reference.
std::span<const FunctionGroup* const> FunctionGroups();

}  // namespace headrace::functions
