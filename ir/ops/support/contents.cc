#include "ir/ops/support/contents.h"

#include <cmath>

namespace pirlift {
namespace {

void SetConstant(Type& type, const Tensor& elements) {
  if (elements.size() > kMaxContents) return;
  Type constant = Type::OfConstant(elements);
  type.contents = std::move(constant.contents);
  type.reals = std::move(constant.reals);
}

// A factor such as 0.25 or 1.5, by which floating-point arithmetic multiplies a size without rounding.
std::optional<Fraction> ExactFraction(double real) {
  constexpr int64_t kDenominator = 256;
  const double numerator = real * kDenominator;
  if (numerator != std::trunc(numerator) || std::abs(real) > 0x1p16) return std::nullopt;
  return Fraction{static_cast<int64_t>(numerator), kDenominator};
}

std::optional<List<Fraction>> OwnFractions(const Type& type) {
  List<Fraction> fractions;
  if (type.contents) {
    for (Dim dim : *type.contents) fractions.push_back({dim, 1});
    return fractions;
  }
  if (!type.reals) return std::nullopt;
  for (double real : *type.reals) {
    const std::optional<Fraction> fraction = ExactFraction(real);
    if (!fraction) return std::nullopt;
    fractions.push_back(*fraction);
  }
  return fractions;
}

std::optional<List<Fraction>> ScaledFractions(const Operation& scale) {
  std::optional<List<Fraction>> fractions = OwnFractions(scale.operand("x")->type());
  const Argument& given = scale.arg("scale");
  const std::optional<Reals> factors =
      given.values.empty() ? given.literal.AsReals() : RealsOf(given.values[0]->type());
  if (!fractions || !factors) return std::nullopt;
  const std::optional<Fraction> factor = ExactFraction((*factors)[0]);
  const std::optional<Fraction> bias = ExactFraction(scale.attr("bias").AsReal());
  if (!factor || !bias || (!scale.attr("bias_after_scale").AsBool() && !bias->numerator.Is(0))) return std::nullopt;
  for (Fraction& x : *fractions) {
    x = {x.numerator * factor->numerator + x.denominator * bias->numerator, x.denominator * factor->denominator};
  }
  return fractions;
}

std::optional<List<Fraction>> ProductFractions(const Operation& op) {
  const Type& x = op.operand("x")->type();
  const Type& y = op.operand("y")->type();
  const std::optional<List<Fraction>> left = OwnFractions(x);
  const std::optional<List<Fraction>> right = OwnFractions(y);
  if (!left || !right) return std::nullopt;
  const Ints from_x = BroadcastSources(x, op.result()->type());
  const Ints from_y = BroadcastSources(y, op.result()->type());
  List<Fraction> fractions;
  for (int64_t i = 0; i < from_x.count(); ++i) {
    const Fraction a = (*left)[from_x[i]];
    Fraction b = (*right)[from_y[i]];
    if (op.Is("divide")) std::swap(b.numerator, b.denominator);
    if (!ProvablyAtMost(1, b.denominator)) return std::nullopt;
    fractions.push_back({a.numerator * b.numerator, a.denominator * b.denominator});
  }
  return fractions;
}

std::optional<Shape> CombineWhole(const Type& result, const Type& x, const Type& y, BinaryFormula formula) {
  const Ints from_x = BroadcastSources(x, result);
  const Ints from_y = BroadcastSources(y, result);
  Shape contents;
  for (int64_t i = 0; i < from_x.count(); ++i) {
    try {
      const std::optional<Dim> element = formula.whole((*x.contents)[from_x[i]], (*y.contents)[from_y[i]]);
      if (!element) return std::nullopt;
      contents.push_back(*element);
    } catch (const Error&) {
      return std::nullopt;  // Overflow and division by zero are the kernel's to deal with.
    }
  }
  return contents;
}

}  // namespace

std::optional<Reals> RealsOf(const Type& type) {
  if (type.reals || !type.contents || !IsStatic(*type.contents)) return type.reals;
  const Ints whole = ToSizes(*type.contents);
  return Reals(whole.begin(), whole.end());
}

void SetContents(Type& type, const Shape& contents) {
  if (IsStatic(contents)) return SetConstant(type, Tensor::FromInts(type.dtype, {contents.count()}, ToSizes(contents)));
  const auto is_flag = [](Dim dim) { return ProvablyAtMost(0, dim) && ProvablyAtMost(dim, 1); };
  const auto fits = [&](Dim dim) {
    if (SizeOf(type.dtype) < 4) return is_flag(dim);
    return !dim.is_constant() || Tensor::FromInts(type.dtype, {1}, {dim.value()}).ToInts()[0] == dim.value();
  };
  if (!IsComplex(type.dtype) && std::all_of(contents.begin(), contents.end(), fits)) type.contents = contents;
}

void SetReals(Type& type, const Reals& reals) {
  SetConstant(type, Tensor::FromReals(type.dtype, {reals.count()}, reals));
}

void SetFilled(Type& type, const Attribute& number) {
  if (!type.CanHoldContents() || IsComplex(type.dtype)) return;
  if (number.Holds<int64_t>()) return SetContents(type, Shape(type.size().value(), number.AsInt()));
  SetReals(type, Reals(type.size().value(), number.AsComplex().real()));
}

Ints BroadcastSources(const Type& operand, const Type& result) {
  Ints sources = {0};
  for (int64_t axis = -result.rank(); axis < 0; ++axis) {
    const int64_t own = -axis <= operand.rank() ? operand.dim(axis).value() : 1;
    Ints longer;
    for (int64_t source : sources) {
      for (int64_t i = 0; i < result.dim(axis).value(); ++i) longer.push_back(source * own + (own == 1 ? 0 : i));
    }
    sources = std::move(longer);
  }
  return sources;
}

std::optional<List<Fraction>> FractionsOf(const Value& value) {
  const Type& type = value.type();
  const Operation* op = value.producer();
  if (type.contents || type.reals) return OwnFractions(type);
  if (op == nullptr || !IsFloat(type.dtype) || SizeOf(type.dtype) < 4 || !type.CanHoldContents()) return std::nullopt;
  try {
    if (op->Is("scale")) return ScaledFractions(*op);
    if (op->Is("multiply") || op->Is("divide")) return ProductFractions(*op);
  } catch (const Error&) {
    // Numbers that overflow here are no sizes.
  }
  return std::nullopt;
}

void SetCombined(Type& result, const Type& x, const Type& y, BinaryFormula formula) {
  if (!(x.contents || x.reals) || !result.CanHoldContents()) return;
  const std::optional<Reals> left = RealsOf(x);
  const std::optional<Reals> right = RealsOf(y);
  if (IsFloat(x.dtype) && left && right) {
    if (formula.real == nullptr) return;
    const Ints from_x = BroadcastSources(x, result);
    const Ints from_y = BroadcastSources(y, result);
    Reals reals;
    for (int64_t i = 0; i < from_x.count(); ++i) reals.push_back(formula.real((*left)[from_x[i]], (*right)[from_y[i]]));
    SetReals(result, reals);
  } else if (x.contents && y.contents && formula.whole != nullptr) {
    if (const std::optional<Shape> contents = CombineWhole(result, x, y, formula)) SetContents(result, *contents);
  }
}

}  // namespace pirlift
