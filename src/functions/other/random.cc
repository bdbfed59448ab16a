#include <atomic>
#include <bit>
#include <cmath>
#include <mutex>
#include <random>

#include "base/uuid.h"
#include "functions/binding/function.h"
#include "functions/casts/rules.h"
#include "functions/collections/elements.h"
#include "functions/encodings/murmur.h"
#include "kernel/row_order.h"

namespace headrace::functions {
namespace {

using enum TypeId;

/// Spark's XORShiftRandom, so that a seed gives what Spark gives in its first partition.
class Random {
 public:
  explicit Random(uint64_t seed) {
    const uint64_t swapped = __builtin_bswap64(seed);
    const Text bytes(reinterpret_cast<const char*>(&swapped), sizeof swapped);
    const uint32_t low = SparkMurmur(bytes, 0x3c074a61);
    state_ = uint64_t{SparkMurmur(bytes, low)} << 32 | low;
  }

  uint64_t Bits(int count) {
    state_ ^= state_ << 21;
    state_ ^= state_ >> 35;
    state_ ^= state_ << 4;
    return state_ & ((uint64_t{1} << count) - 1);
  }

  double Uniform() {
    const uint64_t high = Bits(26);
    return static_cast<double>(high << 27 | Bits(27)) * 0x1p-53;
  }

  double Normal() {
    if (spare_) return *std::exchange(spare_, std::nullopt);
    const double x = 2 * Uniform() - 1;
    const double y = 2 * Uniform() - 1;
    const double square = x * x + y * y;
    if (square >= 1 || square == 0) return Normal();
    const double factor = std::sqrt(-2 * std::log(square) / square);
    spare_ = y * factor;
    return x * factor;
  }

  std::mutex mutex;

 private:
  uint64_t state_;
  std::optional<double> spare_;
};

/// The Mersenne Twister, seeded from two words by its authors' method, with which Spark shuffles.
class Twister {
 public:
  explicit Twister(uint64_t seed) {
    Seeds seeds{{static_cast<uint32_t>(seed >> 32), static_cast<uint32_t>(seed)}};
    engine_.seed(seeds);
  }

  uint64_t Next() {
    const uint64_t high = engine_();
    return high << 32 | engine_();
  }

  /// As Java's nextInt.
  uint64_t Below(uint64_t bound) {
    const uint64_t bits = engine_() >> 1;
    if (std::has_single_bit(bound)) return bits * bound >> 31;
    return bits - bits % bound + bound - 1 > INT32_MAX ? Below(bound) : bits % bound;
  }

  std::mutex mutex;

 private:
  struct Seeds {
    using result_type = uint32_t;
    uint32_t key[2];

    void generate(uint32_t* state, uint32_t* end) const {
      const auto size = static_cast<uint32_t>(end - state);
      const auto before = [&](uint32_t i) { return state[i - 1] ^ state[i - 1] >> 30; };
      state[0] = 19'650'218;
      for (uint32_t i = 1; i < size; ++i) state[i] = 1'812'433'253 * before(i) + i;
      for (uint32_t step = 0; step < 2 * size - 1; ++step) {
        const uint32_t i = step % (size - 1) + 1;
        state[i] = step < size ? (state[i] ^ before(i) * 1'664'525) + key[step % 2] + step % 2
                               : (state[i] ^ before(i) * 1'566'083'941) - i;
        if (i == size - 1) state[0] = state[i];
      }
      state[0] = 0x8000'0000;
    }
  };

  std::mt19937 engine_;
};

/// If `repeats`, the same rows get the same values in another run.
ExprPtr Volatile(const ExprPtr& expr, bool repeats) {
  kernel::Call node = *expr->As<kernel::Call>();
  node.deterministic = false;
  if (repeats)
    node.body = std::make_shared<const kernel::ScalarBody>(kernel::InRowOrder{node.body});
  return kernel::MakeExpr(node, expr->type, expr->nullable, expr->args);
}

/// Calls `draw` for each row. Argument `seed_index`, if there is one, is the seed.
template <class Source = Random>
ExprPtr Draw(Call& call, size_t seed_index, void (*draw)(Row&, std::type_identity_t<Source>&)) {
  uint64_t seed = uint64_t{std::random_device()()} << 32 | std::random_device()();
  const bool seeded = call.args.size() > seed_index;
  if (seeded) {
    if (!kernel::IsConstant(*call.args[seed_index])) {
      throw Error("SEED_EXPRESSION_IS_UNFOLDABLE", "the seed of `{}` must be a constant",
                  call.name);
    }
    const Value given = call.Constant(seed_index);
    seed = given.is_null() ? 0 : given.integer();
    call.args.pop_back();
  }
  return Volatile(call.Map([draw, random = std::make_shared<Source>(seed)](Row& row) {
    const std::lock_guard lock(random->mutex);
    draw(row, *random);
  }),
                  seeded);
}

/// Unlike their common type, this is one of the two.
DataType TypeOfRange(const DataType& a, const DataType& b) {
  if (a.Is(kDecimal) && b.Is(kDecimal)) return HoldsExactly(b, a) ? a : b;
  const auto rank = [](const DataType& type) { return std::pair(type.IsFloating(), type.id()); };
  return rank(a) > rank(b) ? a : b;
}

ExprPtr Uniform(Call& call) {
  const DataType type = TypeOfRange(call.type(0), call.type(1));
  const ExprPtr low = call.Cast(call.args[0], kDouble);
  const ExprPtr width = call.Apply("-", {call.Cast(call.args[1], kDouble), low});
  const ExprPtr share = Apply("rand", {call.args.begin() + 2, call.args.end()}, call.settings);
  return call.Cast(call.Apply("+", {low, call.Apply("*", {width, share})}), type);
}

void Letters(Row& row, Random& random) {
  constexpr Text kAlphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  const int64_t length = row.arg(0).null() ? 0 : row.arg(0).whole();
  if (length < 0)
    throw Error("INVALID_PARAMETER_VALUE.LENGTH", "the length {} is negative", length);
  CheckTextBytes(length);
  std::string& out = row.Buffer();
  while (std::ssize(out) < length)
    out += kAlphabet[std::abs(static_cast<int32_t>(random.Bits(32)) % 62)];
  row.out.Set(out);
}

void Shuffle(Row& row, Twister& random) {
  if (row.arg(0).null()) return row.out.SetNull();
  std::vector<Cell> cells = CellsOf(row.arg(0).list());
  for (size_t i = 0; i < cells.size(); ++i) std::swap(cells[i], cells[random.Below(i + 1)]);
  WriteArray(cells, row.out);
}

void SeededUuid(Row& row, Twister& random) {
  const uint64_t high = random.Next();
  const uint64_t low = random.Next();
  row.out.Set(fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}", high >> 32, high >> 16 & 0xFFFF,
                          high & 0xFFF, 0x8000 | (low >> 48 & 0x3FFF), low & 0xFFFF'FFFF'FFFF));
}

constexpr Function kFunctions[] = {
    {"rand random:rand([seed INT|BIGINT!]) -> DOUBLE", "A random number from 0 up to 1.",
     [](Call& call) {
       return Draw(call, 0, [](Row& row, Random& random) { row.out.Set(random.Uniform()); });
     }},
    {"randn([seed INT|BIGINT!]) -> DOUBLE",
     "A random number from the standard normal distribution.",
     [](Call& call) {
       return Draw(call, 0, [](Row& row, Random& random) { row.out.Set(random.Normal()); });
     }},
    {"uniform(min NUMERIC, max NUMERIC, [seed INT|BIGINT!])", "A random number in a range.",
     Uniform},
    {"randstr(length INT, [seed INT|BIGINT!]) -> STRING", "Random letters and digits.",
     [](Call& call) { return Draw(call, 1, Letters); }},
    {"shuffle(array ARRAY, [seed INT|BIGINT!]) -> array", "The elements in random order.",
     [](Call& call) {
       call.text = call.Print(call.name, 1);
       return Draw<Twister>(call, 1, Shuffle);
     }},
    {"uuid([seed INT|BIGINT!]) -> STRING", "A random UUID.",
     [](Call& call) {
       call.text = "uuid()";
       if (!call.args.empty()) return Draw<Twister>(call, 0, SeededUuid);
       return Volatile(call.Map(kString, {}, NewUuid), /*repeats=*/false);
     }},
    {"monotonically_increasing_id() -> BIGINT",
     "A number, from 0, that no other row of the run gets.",
     [](Call& call) {
       return Volatile(
           call.Map([next = std::make_shared<std::atomic<int64_t>>()] { return (*next)++; }),
           /*repeats=*/true);
     }},
};

}  // namespace

extern constexpr FunctionGroup kRandom = {"Other", kFunctions};

}  // namespace headrace::functions
