#include <cmath>

#include "functions/binding/aggregate_nodes.h"
#include "functions/binding/function.h"

namespace headrace::functions {
namespace {

using enum TypeId;
using Vector = std::vector<float>;
using Real = std::optional<double>;

void CheckVectors(const Call& call) {
  for (size_t i = 0; i < call.args.size(); ++i) {
    if (call.type(i).Is(kArray) && !call.type(i).element().Is(kFloat))
      throw call.WrongType(i, "ARRAY<FLOAT>");
  }
}

/// nullopt if it is NULL or holds one.
std::optional<Vector> VectorOf(Cell array) {
  if (array.null()) return std::nullopt;
  Vector vector;
  for (const Cell element : array.list()) {
    if (element.null()) return std::nullopt;
    vector.push_back(static_cast<float>(element.real()));
  }
  return vector;
}

void CheckSizes(size_t a, size_t b) {
  if (a != b)
    throw Error("VECTOR_DIMENSION_MISMATCH", "one vector has {} elements and another {}", a, b);
}

void WriteDivided(const Vector& vector, float divisor, Slot slot) {
  ListWriter out(slot);
  for (const float element : vector) out.Add().Set(double{element / divisor});
}

float Dot(const Vector& a, const Vector& b) {
  float sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

Real Distance(Vector a, const Vector& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] -= b[i];
  return std::sqrt(Dot(a, a));
}

Real Cosine(const Vector& a, const Vector& b) {
  const float norms = std::sqrt(Dot(a, a) * Dot(b, b));
  return norms == 0 ? Real() : Dot(a, b) / norms;
}

template <auto measure>
ExprPtr Between(Call& call) {
  CheckVectors(call);
  return call.Map([](Cell left, Cell right) -> Real {
    CheckSizes(left.list().size(), right.list().size());
    const auto a = VectorOf(left);
    const auto b = VectorOf(right);
    return a && b ? measure(*a, *b) : Real();
  });
}

float Norm(const Vector& vector, double degree) {
  if (degree == 2) return std::sqrt(Dot(vector, vector));
  if (degree != 1 && degree != INFINITY)
    throw Error("INVALID_VECTOR_NORM_DEGREE", "the degree must be 1, 2 or infinity");
  float norm = 0;
  for (const float element : vector)
    norm = degree == 1 ? norm + std::abs(element) : std::max(norm, std::abs(element));
  return norm;
}

ExprPtr ByNorm(Call& call) {
  CheckVectors(call);
  return call.Map([](Row& row, Cell array, double degree) {
    const auto vector = VectorOf(array);
    if (!vector) return row.out.SetNull();
    const float norm = Norm(*vector, degree);
    if (row.out.type().Is(kFloat)) return row.out.Set(double{norm});
    norm == 0 && !vector->empty() ? row.out.SetNull() : WriteDivided(*vector, norm, row.out);
  });
}

ExprPtr Total(Call& call) {
  CheckVectors(call);
  return call.Map(call.type(0), {AllOf(call, call.args[0])},
                  [mean = call.name == "vector_avg"](Row& row, List arrays) {
                    Vector sum;
                    float count = 0;
                    for (const Cell array : arrays) {
                      const auto vector = VectorOf(array);
                      if (!vector) continue;
                      if (count++ == 0) sum.resize(vector->size());
                      CheckSizes(sum.size(), vector->size());
                      for (size_t i = 0; i < sum.size(); ++i) sum[i] += (*vector)[i];
                    }
                    count == 0 ? row.out.SetNull() : WriteDivided(sum, mean ? count : 1, row.out);
                  });
}

constexpr Function kFunctions[] = {
    {"vector_inner_product(a ARRAY, b ARRAY) -> FLOAT", "The dot product of two arrays of FLOAT.",
     Between<Dot>},
    {"vector_l2_distance(a ARRAY, b ARRAY) -> FLOAT", "Their Euclidean distance.",
     Between<Distance>},
    {"vector_cosine_similarity(a ARRAY, b ARRAY) -> FLOAT", "The cosine of their angle.",
     Between<Cosine>},
    {"vector_norm(vector ARRAY, degree FLOAT = 2.0) -> FLOAT?",
     "The norm of degree 1, 2 or infinity.", ByNorm},
    {"vector_normalize(vector ARRAY, degree FLOAT = 2.0) -> vector?", "Divided by that norm.",
     ByNorm},
};

constexpr Function kAggregates[] = {
    {"vector_sum(vector ARRAY)", "The sum of arrays of FLOAT, by position.", Total},
    {"vector_avg(vector ARRAY)", "Their mean, by position.", Total},
};

}  // namespace

extern constexpr FunctionGroup kVectors = {"Mathematics", kFunctions};
extern constexpr FunctionGroup kVectorAggregates = {"Aggregates", kAggregates,
                                                    FunctionKind::kAggregate};

}  // namespace headrace::functions
