#include "translator/files/npy_encoding.h"

#include <algorithm>
#include <span>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "translator/files/byte_reader.h"

namespace pirlift {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

struct Encoding {
  std::string_view code;
  DType dtype;
};
// The first code of a type is the one written.
constexpr Encoding kEncodings[] = {
    {"b1", DType::kBool}, {"u1", DType::kU8},  {"i1", DType::kI8},    {"i2", DType::kI16}, {"i4", DType::kI32},
    {"i8", DType::kI64},  {"f2", DType::kF16}, {"u2", DType::kBF16},  {"f4", DType::kF32}, {"f8", DType::kF64},
    {"c8", DType::kC64},  {"u4", DType::kI32}, {"c16", DType::kC128}, {"u8", DType::kI64},
};

// In the header's Python dict, the value of `key`, from just after `open` to `close`.
std::string_view Field(std::string_view header, std::string_view key, std::string_view open, std::string_view close) {
  const size_t colon = header.find(':', header.find(key));
  const size_t start = header.find_first_of(open, colon);
  Require(start != std::string_view::npos, "the array's header has no ", key);
  return header.substr(start + 1, header.find_first_of(close, start + 1) - start - 1);
}

Ints ParseShape(std::string_view text) {
  Ints shape;
  // Python 2 wrote 3L.
  for (const absl::string_view size : absl::StrSplit(std::string(text), absl::ByAnyChar(", L"), absl::SkipEmpty())) {
    Require(absl::SimpleAtoi(size, &shape.emplace_back()), "the array's shape ", Quoted(text), " is malformed");
  }
  return shape;
}

void CopyFromFortranOrder(const char* source, Tensor& tensor) {
  const int64_t width = SizeOf(tensor.dtype());
  for (int64_t target = 0; target < tensor.size(); ++target) {
    int64_t offset = 0;
    for (int64_t axis = tensor.rank() - 1, rest = target; axis >= 0; rest /= tensor.dim(axis--)) {
      offset = offset * tensor.dim(axis) + rest % tensor.dim(axis);
    }
    std::memcpy(tensor.bytes() + target * width, source + offset * width, width);
  }
}

void SwapBytes(Tensor& tensor) {
  const int64_t width = SizeOf(RealOf(tensor.dtype()));
  for (int64_t at = 0; at < tensor.byte_size(); at += width)
    std::reverse(tensor.bytes() + at, tensor.bytes() + at + width);
}

Tensor FromUnsigned(const Tensor& bits) {
  Ints values = bits.ToInts();
  for (int64_t& value : values) {
    if (bits.dtype() == DType::kI32) value = static_cast<uint32_t>(value);
    Require(value >= 0, "the uint64 array holds a value too large for int64");
  }
  return Tensor::FromInts(DType::kI64, bits.shape(), values);
}

}  // namespace

Tensor DecodeNpy(std::string_view bytes) {
  Require(!bytes.starts_with("PK"), "this is an .npz archive, where one .npy array was expected");
  Require(bytes.starts_with(kMagic), "this is not a NumPy array; save one with numpy.save");
  ByteReader reader(bytes.substr(kMagic.size()));
  const int major_version = reader.Read<uint16_t>("the header") & 0xff;
  Require(major_version >= 1 && major_version <= 3, "version ", major_version, " of the .npy format is not known");
  const std::string_view header = reader.Take(
      major_version == 1 ? reader.Read<uint16_t>("the header") : reader.Read<uint32_t>("the header"), "the header");

  const std::string_view descr = Field(header, "descr", "'\"[", "'\"]");
  const std::string_view code = descr.substr(descr.empty() ? 0 : 1);
  const Encoding* encoding = std::ranges::find(kEncodings, code, &Encoding::code);
  Require(encoding != std::end(kEncodings), "the array holds ",
          code.starts_with('O') ? "Python objects" : Quoted(descr),
          ", not booleans, integers, floats or complex numbers");
  const Ints shape = ParseShape(Field(header, "shape", "(", ")"));
  const std::string_view elements = reader.Take(ByteSize(encoding->dtype, shape), "the elements");

  Tensor tensor(encoding->dtype, shape);
  if (Field(header, "fortran_order", ":", ",}").contains("True")) {
    CopyFromFortranOrder(elements.data(), tensor);
  } else {
    std::memcpy(tensor.bytes(), elements.data(), elements.size());
  }
  if (descr.starts_with('>')) SwapBytes(tensor);
  if (tensor.dtype() == DType::kBool) {
    // NumPy takes any byte but 0 for true, and C++ only 1.
    for (std::byte& byte : std::span(tensor.bytes(), tensor.size())) byte = std::min(byte, std::byte{1});
  }
  return code == "u4" || code == "u8" ? FromUnsigned(tensor) : tensor;
}

std::string NpyHeader(const Tensor& tensor) {
  const Encoding* encoding = std::ranges::find(kEncodings, tensor.dtype(), &Encoding::dtype);
  Require(encoding != std::end(kEncodings) && !tensor.is_array(), tensor, " has no form as a NumPy array");
  std::string dict = Text("{'descr': '", SizeOf(tensor.dtype()) == 1 ? '|' : '<', encoding->code,
                          "', 'fortran_order': False, 'shape': (");
  for (const int64_t size : tensor.shape()) dict += Text(size, ",");
  dict += ")}";
  // Spaces and a newline pad the header, with its 10 bytes of magic, version and length, to a multiple of 64.
  dict.append(63 - (dict.size() + 10) % 64, ' ').push_back('\n');
  return Text(kMagic, BytesOf<uint16_t>(1), BytesOf<uint16_t>(dict.size()), dict);
}

}  // namespace pirlift
