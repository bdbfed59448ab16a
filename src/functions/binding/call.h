#pragma once

#include <initializer_list>

#include "functions/binding/rows.h"
#include "functions/registry.h"

namespace headrace::functions {

using kernel::ExprPtr;
using kernel::Op;
using Exprs = std::vector<ExprPtr>;
using Text = std::string_view;
/// Arguments written in place: `{a, b}`.
using ExprList = std::initializer_list<ExprPtr>;

/// A call that fits a signature, for the function's binder to turn into an expression.
class Call {
 public:
  Call(const FunctionCall& source, const Settings& settings);
  Call(const Call&) = delete;
  ~Call();

  /// As it was called, in lower case.
  std::string name;
  Settings settings;
  /// In the signature's order, cast to its types, with its defaults. Null for a lambda.
  Exprs args;
  /// The same arguments before any cast.
  std::vector<Argument> given;
  /// What the signature promises. A binder may change them.
  DataType result;
  bool always_nullable = false;
  /// As kernel::Call::never_fails.
  bool never_fails = false;
  /// The column's name.
  std::string text;
  Generated generated;

  const DataType& type(size_t index) const { return args[index]->type; }
  bool distinct() const { return source_.distinct; }
  bool respects_nulls() const { return source_.respect_nulls; }
  /// A call that has one of these clauses is refused unless its binder asks for it.
  bool IgnoresNulls();
  const std::vector<SortKey>& WithinGroup();
  void CheckClauses() const;

  /// The value of an argument that must be constant. A body may depend on it.
  Value Constant(size_t index);
  /// Adds to what tells this call's bodies from those of other calls with the same types.
  void DependOn(Text detail);

  /// Applies a function of one row: to `args`, giving a `result`, unless told otherwise.
  ExprPtr Map(const RowFunction& function);
  ExprPtr Map(const DataType& type, const RowFunction& function);
  ExprPtr Map(const DataType& type, ExprList inputs, const RowFunction& function);
  ExprPtr MapAll(const DataType& type, const Exprs& inputs, const RowFunction& function);
  ExprPtr MapColumns(const DataType& type, const Exprs& inputs, kernel::ScalarBody body);

  /// Another function, under the same settings.
  ExprPtr Apply(Text function, ExprList inputs) const;
  ExprPtr Cast(const ExprPtr& value, const DataType& type) const;
  /// Casts each of `values` to their common type, which it returns. Throws if there is none.
  DataType Unify(std::span<ExprPtr> values) const;
  void CheckOrderable(const DataType& type) const;

  /// A DATATYPE_MISMATCH of the given kind.
  Error Mismatch(Text kind, Text problem) const;
  Error WrongType(size_t index, Text wanted) const;
  Error WrongCount(Text wanted) const;

  /// `function(a, b)`, of the first `count` arguments as they were written.
  std::string Print(Text function, size_t count = SIZE_MAX) const;

 private:
  const FunctionCall& source_;
  std::vector<std::string> details_;
  int bodies_ = 0;
  bool asked_ignore_nulls_ = false;
  bool asked_within_group_ = false;
};

ExprPtr NullOf(const DataType& type);
ExprPtr IntLiteral(int value);
ExprPtr StringLiteral(Text value);
ExprPtr Test(Op op, ExprList args);
/// The branches have one shape.
ExprPtr If(const ExprPtr& condition, const ExprPtr& then, const ExprPtr& otherwise);
ExprPtr WithNullable(const ExprPtr& expr, bool nullable);
/// The same values under another type of the same layout, or widened to a larger number.
ExprPtr Convert(const ExprPtr& value, const DataType& type);
ExprPtr MakeStruct(std::span<const std::string> names, const Exprs& values);
bool AnyNullable(std::span<const ExprPtr> exprs);

}  // namespace headrace::functions
