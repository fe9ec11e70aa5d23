#include <cmath>
#include <map>
#include <numbers>

#include "translator/mappings/activation.h"
#include "translator/mappings/elementwise.h"
#include "translator/mappings/support/gradients.h"

namespace pirlift {
namespace {

// Which of the two a gradient op is given differs by op, and for some by release.
Term X(LegacyOp& op) { return op.In("X"); }
Term Out(LegacyOp& op) { return op.In("Out"); }

Term Between(Term x, TermOrNumber low, TermOrNumber high) { return Indicator(And(x > low, x < high), x); }

Term SwishSlope(Term x) {
  const Term gate = Sigmoid(x);
  return gate * (1 + x * (1 - gate));
}

Term GeluSlope(LegacyOp& op) {
  constexpr double kRootOfTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  constexpr double kCubic = 0.044715;
  const Term x = X(op);
  const Term square = Square(x);
  if (!op.Bool("approximate")) {
    return (1 + (x / std::numbers::sqrt2).Op("erf") + x * Exp(square * -0.5) * kRootOfTwoOverPi) * 0.5;
  }
  const Term gate = (x * (1 + square * kCubic) * kRootOfTwoOverPi).Op("tanh");
  return (1 + gate + x * (1 - Square(gate)) * (1 + square * (3 * kCubic)) * kRootOfTwoOverPi) * 0.5;
}

Term HardSwishSlope(LegacyOp& op) {
  const Term shifted = X(op) + ActivationConstant(op, "offset", 3);
  const Term rising = Masked(shifted + X(op), shifted > 0) / ActivationConstant(op, "scale", 6);
  return Where(shifted < ActivationConstant(op, "threshold", 6), rising, 1);
}

Term SoftplusSlope(LegacyOp& op) {
  const Term scaled = X(op) * op.Real("beta");
  return Where(scaled > op.Real("threshold"), 1, Sigmoid(scaled));
}

Term NumberLike(LegacyOp& op, std::string_view attribute, Term like) {
  return ScalarOf(op.builder(), op.Arg(attribute), like.dtype());
}

Term PowerSlope(Term base, Term exponent) {
  return Where(Equal(exponent, 0), 0, Binary("elementwise_pow", base, exponent - 1) * exponent);
}

Term DropoutSlope(LegacyOp& op) {
  for (const char* drawn_already : {"Seed", "seed", "fix_seed"}) op.Ignore(drawn_already);
  const Term kept = 1 - NumberLike(op, "dropout_prob", OutGrad(op));
  const bool upscales = op.String("dropout_implementation") == "upscale_in_train";
  if (op.Bool("is_test")) return upscales ? ScalarLike(kept, 1) : kept;
  const Term mask = Cast(op.In("Mask"), kept.dtype());
  return upscales ? mask * Masked(1 / kept, kept > 0) : mask;
}

void ConvertUnaryGrad(LegacyOp& grad_op) {
  static const std::map<std::string_view, Term (*)(LegacyOp&)> kSlopes = {
      {"relu_grad", [](LegacyOp& op) { return Indicator(Out(op) > 0, Out(op)); }},
      {"relu6_grad", [](LegacyOp& op) { return Between(Out(op), 0, ActivationConstant(op, "threshold", 6)); }},
      {"leaky_relu_grad",
       [](LegacyOp& op) {
         return Where((op.Has("X") ? X(op) : Out(op)) > 0, 1, NumberLike(op, "alpha", OutGrad(op)));
       }},
      {"elu_grad", [](LegacyOp& op) { return Where(X(op) > 0, 1, Exp(X(op)) * op.Real("alpha")); }},
      {"gelu_grad", GeluSlope},
      {"silu_grad", [](LegacyOp& op) { return SwishSlope(X(op)); }},
      {"swish_grad", [](LegacyOp& op) { return SwishSlope(X(op) * ActivationConstant(op, "beta", 1)); }},
      {"hard_swish_grad", HardSwishSlope},
      {"hard_sigmoid_grad",
       [](LegacyOp& op) {
         op.Ignore("offset");
         return Between(Out(op), 0, 1) * op.Real("slope");
       }},
      {"sigmoid_grad", [](LegacyOp& op) { return Out(op) * (1 - Out(op)); }},
      {"logsigmoid_grad", [](LegacyOp& op) { return Sigmoid(-X(op)); }},
      {"softplus_grad", SoftplusSlope},
      {"softsign_grad", [](LegacyOp& op) { return 1 / Square(1 + Abs(X(op))); }},
      {"tanh_grad", [](LegacyOp& op) { return 1 - Square(Out(op)); }},
      {"exp_grad", Out},
      {"log_grad", [](LegacyOp& op) { return 1 / X(op); }},
      {"log1p_grad", [](LegacyOp& op) { return 1 / (1 + X(op)); }},
      {"sqrt_grad", [](LegacyOp& op) { return 0.5 / Out(op); }},
      {"rsqrt_grad", [](LegacyOp& op) { return Square(Out(op)) * Out(op) * -0.5; }},
      {"square_grad", [](LegacyOp& op) { return X(op) * 2; }},
      {"pow_grad", [](LegacyOp& op) { return PowerSlope(X(op), NumberLike(op, "factor", X(op))); }},
      {"reciprocal_grad", [](LegacyOp& op) { return -Square(Out(op)); }},
      {"abs_grad", [](LegacyOp& op) { return X(op).Op("sign"); }},
      {"sin_grad", [](LegacyOp& op) { return X(op).Op("cos"); }},
      {"cos_grad", [](LegacyOp& op) { return -X(op).Op("sin"); }},
      {"erf_grad", [](LegacyOp& op) { return Exp(-Square(X(op))) * (2 * std::numbers::inv_sqrtpi); }},
      {"clip_grad",
       [](LegacyOp& op) { return Between(X(op), NumberLike(op, "min", X(op)), NumberLike(op, "max", X(op))); }},
      {"dropout_grad", DropoutSlope},
  };
  grad_op.Bind("X@GRAD", OutGrad(grad_op) * kSlopes.at(grad_op.type())(grad_op));
}

// The gradients of both operands in the shape of the result. A tie in max or min goes to y.
std::pair<Term, Term> BinaryGradients(const std::string& type, Term x, Term y, Term gradient) {
  if (type == "elementwise_add_grad") return {gradient, gradient};
  if (type == "elementwise_sub_grad") return {gradient, -gradient};
  if (type == "elementwise_mul_grad") return {gradient * y, gradient * x};
  if (type == "elementwise_div_grad") return {gradient / y, -gradient * (x / y) / y};
  if (type == "elementwise_pow_grad") {
    return {gradient * PowerSlope(x, y), gradient * Log(x) * Binary("elementwise_pow", x, y)};
  }
  const Term x_wins = type == "elementwise_max_grad" ? x > y : x < y;
  return {Masked(gradient, x_wins), Where(x_wins, 0, gradient)};
}

void ConvertBinaryGrad(LegacyOp& op) {
  const Term gradient = OutGrad(op);
  // Fluid left X out where it could, and its X had the result's shape.
  const bool divides = op.type() == "elementwise_div_grad";
  const Term given = op.Has("X") ? op.In("X") : divides ? Out(op) : gradient;
  const auto [x, y] = AlignAtAxis(given, op.In("Y"), op.Int("axis"));
  const auto [x_gradient, y_gradient] = BinaryGradients(op.type(), op.Has("X") || !divides ? x : x * y, y, gradient);
  if (!op.Has("X")) {
    op.Bind("X@GRAD", x_gradient);
  } else if (op.Wants("X@GRAD")) {
    BindGradient(op, "X", SumTo(x_gradient, x));
  }
  if (op.Wants("Y@GRAD")) BindGradient(op, "Y", SumTo(y_gradient, y));
}

void ConvertWhereGrad(LegacyOp& op) {
  op.Bind("X@GRAD", Masked(OutGrad(op), op.In("Condition")));
  op.Bind("Y@GRAD", Where(op.In("Condition"), 0, OutGrad(op)));
}

void ConvertPreluGrad(LegacyOp& op) {
  const Term x = X(op);
  const std::string mode = op.String("mode");
  const int64_t channel_axis = op.String("data_format").ends_with('C') ? -1 : 1;
  const Term alpha = mode == "all"       ? Item(op.In("Alpha"))
                     : mode == "channel" ? AlongAxis(op.In("Alpha"), x, channel_axis)
                                         : Reshape(op.In("Alpha"), Slice(ShapeOf(x), 0, 1, x.rank()));
  op.Bind("X@GRAD", OutGrad(op) * Where(x > 0, 1, alpha));
  BindGradient(op, "Alpha", SumTo(OutGrad(op) * Minimum(x, 0), alpha));
}

void ConvertStraightThroughGrad(LegacyOp& op) { op.Bind("X@GRAD", OutGrad(op)); }

const ConverterTable kConverters = {{"unary_grad", ConvertUnaryGrad},
                                    {"binary_grad", ConvertBinaryGrad},
                                    {"where_grad", ConvertWhereGrad},
                                    {"prelu_grad", ConvertPreluGrad},
                                    {"straight_through_grad", ConvertStraightThroughGrad}};

}  // namespace
}  // namespace pirlift
