#include "translator/targets/file_values.h"

#include <cmath>

namespace pirlift {

Ints DeclaredSizes(const Type& type) {
  Ints sizes;
  for (Dim dim : type.shape) sizes.push_back(dim.is_constant() ? dim.value() : -1);
  return sizes;
}

DType DeclaredDType(const Type& type) { return type.dtype == DType::kUndefined ? DType::kF32 : type.dtype; }

bool WorksInResults(const OpSchema& schema) {
  static const Strings names = {"attention_lstm", "dropout", "group_norm", "gru",      "instance_norm", "layer_norm",
                                "lstm",           "rnn",     "roi_pool",   "rrelu",    "segment_pool",  "send_u_recv",
                                "sequence_pool",  "warpctc", "warprnnt",   "yolo_loss"};
  return names.Contains(schema.name);
}

bool IsLowPrecision(DType dtype) { return IsFloat(dtype) && dtype != DType::kF64; }

bool IsExactInFloat(const Attribute& number) {
  if (number.Holds<Complex128>()) return false;
  return std::isnan(number.AsReal()) || number.As(AttrKind::kF32).AsReal() == number.AsReal();
}

DType DTypeOfLiteral(const Attribute& number, DType dtype) {
  if (number.Holds<Complex128>()) return DType::kC128;
  if (number.Holds<int64_t>() && !IsFloat(dtype)) return DType::kI64;
  return IsLowPrecision(dtype) || IsExactInFloat(number) ? DType::kF32 : DType::kF64;
}

bool HoldsComplexPairs(const Operation& op, const Attribute& values) {
  return IsComplex(op.result()->type().dtype) && values.AsReals().count() == 2 * Product(op.attr("shape").AsInts());
}

Attribute FitToKind(const Attribute& value, AttrKind kind) {
  if (kind == AttrKind::kI32 || kind == AttrKind::kI32s) {
    for (const int64_t number : value.AsInts()) {
      if (number < INT32_MIN || number > INT32_MAX) Unsupported(number, " does not fit an attribute of 32 bits");
    }
  }
  return value.As(kind);
}

}  // namespace pirlift
