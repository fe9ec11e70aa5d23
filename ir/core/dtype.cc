#include "ir/core/dtype.h"

#include <Eigen/Core>
#include <array>
#include <cstring>

#include "ir/core/error.h"

namespace pirlift {
namespace {

struct DTypeFacts {
  std::string_view name;
  std::string_view short_name;
  int size;
  int code;
};

constexpr std::array<DTypeFacts, kDTypeCount> kFacts = {{
    {"undefined", "undefined", 0, -1},
    {"bool", "bool", 1, 0},
    {"uint8", "u8", 1, 20},
    {"int8", "i8", 1, 21},
    {"int16", "i16", 2, 1},
    {"int32", "i32", 4, 2},
    {"int64", "i64", 8, 3},
    {"float16", "f16", 2, 4},
    {"bfloat16", "bf16", 2, 22},
    {"float32", "f32", 4, 5},
    {"float64", "f64", 8, 6},
    {"complex64", "c64", 8, 23},
    {"complex128", "c128", 16, 24},
}};

const DTypeFacts& FactsOf(DType dtype) { return kFacts[static_cast<int>(dtype)]; }

template <class T>
constexpr bool kIsHalf = std::is_same_v<T, Eigen::half> || std::is_same_v<T, Eigen::bfloat16>;

// C++ leaves a NaN or an out-of-range real undefined as an integer; Paddle's x86 builds give the lowest value.
template <class To, class From>
To Truncate(From value) {
  using Wide = std::conditional_t<sizeof(To) == 8, int64_t, int32_t>;
  constexpr Wide kLowest = std::numeric_limits<Wide>::min();
  return static_cast<To>(std::abs(value) < -static_cast<From>(kLowest) ? static_cast<Wide>(value) : kLowest);
}

template <class To, class From>
To ConvertOne(From value) {
  if constexpr (kIsHalf<From>) {
    return ConvertOne<To>(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != From{};
  } else if constexpr (IsComplex(kDTypeOf<From>) && !IsComplex(kDTypeOf<To>)) {
    return ConvertOne<To>(value.real());
  } else if constexpr (kIsHalf<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    return Truncate<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <class Visitor>
void VisitStorage(DType dtype, const Visitor& visit) {
  switch (dtype) {
    case DType::kUndefined:
      Fail("a tensor has no element type");
    case DType::kBool:
      return visit(bool{});
    case DType::kU8:
      return visit(uint8_t{});
    case DType::kI8:
      return visit(int8_t{});
    case DType::kI16:
      return visit(int16_t{});
    case DType::kI32:
      return visit(int32_t{});
    case DType::kI64:
      return visit(int64_t{});
    case DType::kF16:
      return visit(Eigen::half{});
    case DType::kBF16:
      return visit(Eigen::bfloat16{});
    case DType::kF32:
      return visit(float{});
    case DType::kF64:
      return visit(double{});
    case DType::kC64:
      return visit(Complex64{});
    case DType::kC128:
      return visit(Complex128{});
  }
}

template <class From, class To>
void ConvertRow(const char* __restrict source, char* __restrict target, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    From value;
    std::memcpy(static_cast<void*>(&value), source + i * sizeof(From), sizeof(From));
    const To converted = ConvertOne<To>(value);
    std::memcpy(target + i * sizeof(To), &converted, sizeof(To));
  }
}

}  // namespace

int64_t SizeOf(DType dtype) { return FactsOf(dtype).size; }
std::string_view NameOf(DType dtype) { return FactsOf(dtype).name; }
std::string_view ShortNameOf(DType dtype) { return FactsOf(dtype).short_name; }
int CodeOf(DType dtype) { return FactsOf(dtype).code; }

std::optional<DType> ParseDType(std::string_view name) {
  for (int i = 0; i < kDTypeCount; ++i) {
    if (name == kFacts[i].name || name == kFacts[i].short_name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

DType DTypeOfCode(int64_t code) {
  for (int i = 0; i < kDTypeCount; ++i) {
    if (code == kFacts[i].code) return static_cast<DType>(i);
  }
  Unsupported("element type ", code, " is not supported");
}

DType RealOf(DType dtype) {
  if (dtype == DType::kC64) return DType::kF32;
  return dtype == DType::kC128 ? DType::kF64 : dtype;
}

DType ComplexOf(DType dtype) {
  if (dtype == DType::kF32) return DType::kC64;
  return dtype == DType::kF64 ? DType::kC128 : dtype;
}

void ConvertElements(DType from, const void* source, DType to, void* target, int64_t count) {
  if (count == 0) return;
  if (from == to) {
    std::memcpy(target, source, count * SizeOf(from));
    return;
  }
  VisitStorage(from, [&]<class From>(From) {
    VisitStorage(to, [&]<class To>(To) {
      ConvertRow<From, To>(static_cast<const char*>(source), static_cast<char*>(target), count);
    });
  });
}

}  // namespace pirlift
