#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace pirlift {

enum class DType : uint8_t { kUndefined, kBool, kU8, kI8, kI16, kI32, kI64, kF16, kBF16, kF32, kF64, kC64, kC128 };
inline constexpr int kDTypeCount = 13;

int64_t SizeOf(DType dtype);
std::string_view NameOf(DType dtype);       // float32, as Paddle and NumPy spell it
std::string_view ShortNameOf(DType dtype);  // f32
// Takes either spelling.
std::optional<DType> ParseDType(std::string_view name);
inline void AppendText(std::string& out, DType dtype) { out += NameOf(dtype); }

// The integer that stands for an element type in legacy programs and in weight files; -1 is undefined.
int CodeOf(DType dtype);
DType DTypeOfCode(int64_t code);

constexpr bool IsInteger(DType dtype) { return dtype >= DType::kU8 && dtype <= DType::kI64; }
constexpr bool IsFloat(DType dtype) { return dtype >= DType::kF16 && dtype <= DType::kF64; }
constexpr bool IsComplex(DType dtype) { return dtype >= DType::kC64; }
// The type of a complex number's parts, and back; other types stay as they are.
DType RealOf(DType dtype);
DType ComplexOf(DType dtype);

using Complex64 = std::complex<float>;
using Complex128 = std::complex<double>;

template <class T>
inline constexpr DType kDTypeOf = DType::kUndefined;
template <>
inline constexpr DType kDTypeOf<bool> = DType::kBool;
template <>
inline constexpr DType kDTypeOf<uint8_t> = DType::kU8;
template <>
inline constexpr DType kDTypeOf<int8_t> = DType::kI8;
template <>
inline constexpr DType kDTypeOf<int16_t> = DType::kI16;
template <>
inline constexpr DType kDTypeOf<int32_t> = DType::kI32;
template <>
inline constexpr DType kDTypeOf<int64_t> = DType::kI64;
template <>
inline constexpr DType kDTypeOf<float> = DType::kF32;
template <>
inline constexpr DType kDTypeOf<double> = DType::kF64;
template <>
inline constexpr DType kDTypeOf<Complex64> = DType::kC64;
template <>
inline constexpr DType kDTypeOf<Complex128> = DType::kC128;

// Converts `count` elements as Paddle's cast does: reals truncate to integers, anything but zero is true, and a complex
// number gives its real part. Neither pointer needs to be aligned.
void ConvertElements(DType from, const void* source, DType to, void* target, int64_t count);

}  // namespace pirlift
