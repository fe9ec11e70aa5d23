#include "ir/ops/linalg.h"

#include <cfloat>

#include "ir/ops/products.h"
#include "ir/ops/support/formulas.h"

namespace pirlift {
namespace {

const Type& Matrices(RuleContext& c) {
  const Type& x = c.InOfRank("x", 2, kMaxRank);
  Require(IsFloat(x.dtype) || IsComplex(x.dtype), "x must be real or complex, not ", x.dtype);
  return x;
}

// The type of x, with its rows and columns required to be as many.
Type SquareMatrices(RuleContext& c) {
  Type x(Matrices(c).dtype, c.In("x").shape);
  x.shape[-1] = x.shape[-2] = c.RequireEqual(x.dim(-2), x.dim(-1), "the rows and columns of x");
  return x;
}

Shape BatchOf(const Type& matrices) { return matrices.shape.Slice(0, -2); }

void InferSquareResult(RuleContext& c) { c.SetLike("out", SquareMatrices(c)); }

void InferSystem(RuleContext& c, int64_t side_rank) {
  const Type x = SquareMatrices(c);
  const Type& y = c.InOfRank("y", side_rank, kMaxRank);
  c.RequireSameDType("x", "y");
  Shape side = y.shape.Slice(-side_rank);
  side[0] = c.RequireEqual(x.dim(-1), side[0], "the rows of x and y");
  c.Set("out", x.dtype, c.Broadcast(BatchOf(x), y.shape.Slice(0, -side_rank), "the batch dims of x and y") + side);
}

void InferSolve(RuleContext& c) { InferSystem(c, SolvesForVectors(c) ? 1 : 2); }
void InferTriangularSolve(RuleContext& c) { InferSystem(c, 2); }
void InferDet(RuleContext& c) { c.Set("out", c.In("x").dtype, BatchOf(SquareMatrices(c))); }
void InferSlogdet(RuleContext& c) { c.Set("out", c.In("x").dtype, Shape{2} + BatchOf(SquareMatrices(c))); }

void InferLu(RuleContext& c) {
  if (!c.Bool("pivot")) Unsupported("lu without pivoting is not supported, as on Paddle's CPU");
  const Type& x = Matrices(c);
  c.SetLike("out", x);
  c.Set("pivots", DType::kI32, BatchOf(x) + Shape{Min(x.dim(-2), x.dim(-1))});
  c.Set("infos", DType::kI32, BatchOf(x));
}

void InferLuUnpack(RuleContext& c) {
  const Type& x = Matrices(c);
  const Dim depth = Min(x.dim(-2), x.dim(-1));
  c.RequireEqual(c.In("y").shape, BatchOf(x) + Shape{depth}, "the shape of the pivots and that of x's diagonals");
  c.Set("pmat", x.dtype, x.shape.Replaced(-1, x.dim(-2)));
  c.Set("l", x.dtype, x.shape.Replaced(-1, depth));
  c.Set("u", x.dtype, x.shape.Replaced(-2, depth));
}

void InferEigh(RuleContext& c) {
  Require(c.String("UPLO") == "L" || c.String("UPLO") == "U", "UPLO must be L or U, not ", Quoted(c.String("UPLO")));
  const Type x = SquareMatrices(c);
  c.Set("out_w", RealOf(x.dtype), x.shape.Without(-1));
  c.SetLike("out_v", x);
}

void InferSvd(RuleContext& c) {
  const Type& x = Matrices(c);
  const Dim depth = Min(x.dim(-2), x.dim(-1));
  const bool full = c.Bool("full_matrices");
  c.Set("u", x.dtype, x.shape.Replaced(-1, full ? x.dim(-2) : depth));
  c.Set("s", RealOf(x.dtype), BatchOf(x) + Shape{depth});
  c.Set("vh", x.dtype, x.shape.Replaced(-2, full ? x.dim(-1) : depth));
}

const RuleTable kRules = {
    {"solve", InferSolve},
    {"triangular_solve", InferTriangularSolve},
    {"cholesky", InferSquareResult},
    {"inverse", InferSquareResult},
    {"det", InferDet},
    {"slogdet", InferSlogdet},
    {"lu", InferLu},
    {"lu_unpack", InferLuUnpack},
    {"eigh", InferEigh},
    {"svd", InferSvd},
};

Results Decompose(Term x, std::string_view op, const Argument& option) {
  return x.builder().Create(OpDraft(op, {x, option}));
}

Term SingularValues(Term x) { return Decompose(x, "svd", false)["s"]; }
Term Largest(Term values) { return values.Op("max", {Ints{-1}, true}); }
double MachineEpsilon(Term values) { return values.dtype() == DType::kF64 ? DBL_EPSILON : FLT_EPSILON; }

void ExpandSvdvals(Expansion& e) { e.Set("s", SingularValues(e.In("x"))); }

void ExpandEigvalsh(Expansion& e) {
  const Results eigen = Decompose(e.In("x"), "eigh", e.Arg("uplo"));
  e.Set("eigenvalues", eigen["out_w"]);
  e.Set("eigenvectors", eigen["out_v"]);
}

// y is the Cholesky factor of the system's matrix, and x is its right side.
void ExpandCholeskySolve(Expansion& e) {
  const Term factor = e.In("y");
  if (IsComplex(factor.dtype())) Unsupported("cholesky_solve takes only real numbers");
  const bool upper = e.Bool("upper");
  const Term halfway = factor.Op("triangular_solve", {e.In("x"), upper, upper});
  e.Set("out", factor.Op("triangular_solve", {halfway, upper, !upper}));
}

// The least-squares solution of least norm, through the pseudoinverse, whichever driver is named.
void ExpandLstsq(Expansion& e) {
  const Term x = e.In("x");
  const Term y = e.In("y");
  if (IsComplex(x.dtype())) Unsupported("lstsq takes only real numbers");
  const Results svd = Decompose(x, "svd", false);
  const Term values = svd["s"];
  const Term rcond = ScalarOf(e.builder(), e.Arg("rcond"), values.dtype());
  const bool assumes_full_rank = e.String("driver") == "gels";
  const Term kept =
      assumes_full_rank ? values > 0 : values > Largest(values) * Where(rcond < 0, MachineEpsilon(values), rcond);
  const Term solution = MatMul(svd["vh"], MatMul(svd["u"], y, true) * Unsqueeze(Masked(1 / values, kept), {-1}), true);
  e.Set("solution", solution);
  e.Set("rank", Sum(Cast(kept, DType::kI32), {-1}));
  e.Set("singular_values", values);
  if (ProvablyAtMost(x.dim(-1) + 1, x.dim(-2))) {
    e.Set("residuals", Sum(Square(MatMul(x, solution) - y), {-2}));
  } else if (ProvablyAtMost(x.dim(-2), x.dim(-1))) {
    e.Set("residuals", e.builder().Op("full", {Ints{0}, 0, y.dtype()}));
  }
}

void ExpandMatrixPower(Expansion& e) {
  const Term x = e.In("x");
  Require(x.rank() >= 2, "x must be a batch of matrices, but is ", x.type());
  const int64_t n = e.Int("n");
  if (n == 0) return e.Set("out", FullLike(x, 0) + e.builder().Op("eye", {SizeOf(x, -1), SizeOf(x, -1), x.dtype()}));
  Term power = n < 0 ? x.Op("inverse") : x;
  Term product;
  for (int64_t bits = n; bits != 0; bits /= 2) {
    if (bits % 2 != 0) product = product ? MatMul(product, power) : power;
    if (bits / 2 != 0) power = MatMul(power, power);
  }
  e.Set("out", product);
}

// Counts the singular values above both an absolute tolerance and one relative to the largest.
class RankCounter {
 public:
  explicit RankCounter(const Expansion& e)
      : x_(e.In("x")), values_(e.Bool("hermitian") ? Abs(x_.Op("eigh")) : SingularValues(x_)) {}

  DType dtype() const { return values_.dtype(); }
  Term DefaultRelative() const {
    return Cast(Maximum(SizeOf(x_, -2), SizeOf(x_, -1)), dtype()) * MachineEpsilon(values_);
  }
  // `relative` may be absent.
  Term Count(Term absolute, Term relative) const {
    Term tolerance = Unsqueeze(absolute, {-1});
    if (relative) tolerance = Maximum(tolerance, Unsqueeze(relative, {-1}) * Largest(values_));
    return Sum(values_ > tolerance, {-1});
  }

 private:
  Term x_;
  Term values_;
};

// Also matrix_rank_tol, whose tolerance is a tensor.
void ExpandMatrixRank(Expansion& e) {
  const RankCounter counter(e);
  const bool by_default = e.Bool("use_default_tol");
  const Term absolute = e.Has("atol_tensor") ? Cast(e.In("atol_tensor"), counter.dtype())
                                             : Scalar(e.builder(), by_default ? 0.0 : e.Real("tol"), counter.dtype());
  e.Set("out", counter.Count(absolute, by_default ? counter.DefaultRelative() : Term()));
}

void ExpandMatrixRankAtolRtol(Expansion& e) {
  const RankCounter counter(e);
  const Term absolute = Cast(e.In("atol"), counter.dtype());
  e.Set("out", counter.Count(absolute, e.Has("rtol") ? Cast(e.In("rtol"), counter.dtype())
                                                     : Masked(counter.DefaultRelative(), Equal(absolute, 0))));
}

// Divides the weight by its largest singular value, as power iteration estimates it.
void ExpandSpectralNorm(Expansion& e) {
  constexpr int64_t kMaxIterations = 1000;
  const Term weight = e.In("weight");
  const int64_t axis = e.Axis("dim", weight.rank());
  const Term matrix = FlattenFrom(Transpose(weight, Ints{axis} + Iota(weight.rank()).Without(axis)), 1);
  if (e.Int("power_iters") > kMaxIterations) Exhausted("power_iters may be at most ", kMaxIterations);
  const auto unit = [&](Term vector) { return vector / (Norm(vector) + e.Real("eps")); };
  Term u = FlattenFrom(e.In("u"), 0);
  Term v = FlattenFrom(e.In("v"), 0);
  for (int64_t i = 0; i < e.Int("power_iters"); ++i) {
    v = unit(MatMul(u, matrix));
    u = unit(MatMul(matrix, v));
  }
  e.Set("out", weight / MatMul(u, MatMul(matrix, v)));
}

const ExpansionTable kExpansions = {
    {"svdvals", ExpandSvdvals},
    {"eigvalsh", ExpandEigvalsh},
    {"cholesky_solve", ExpandCholeskySolve},
    {"lstsq", ExpandLstsq},
    {"matrix_power", ExpandMatrixPower},
    {"matrix_rank", ExpandMatrixRank},
    {"matrix_rank_tol", ExpandMatrixRank},
    {"matrix_rank_atol_rtol", ExpandMatrixRankAtolRtol},
    {"spectral_norm", ExpandSpectralNorm},
};

}  // namespace

bool SolvesForVectors(RuleContext& c) {
  const Shape vectors = Matrices(c).shape.Without(-1);
  const Shape& y = c.In("y").shape;
  if (y.size() == 1 || SameShape(y, vectors)) return true;
  if (y.size() != vectors.size()) return false;
  Dim distance = 0;
  for (int64_t i = 0; i < y.count(); ++i) {
    const Dim excess = y[i] - vectors[i];
    if (excess.is_constant() && !excess.Is(0)) return false;
    distance = distance + Max(excess, -excess);
  }
  // An open first dim is most likely the batch size that x has too.
  const Dim misfit = y[-2] - vectors.back();
  if (y[0].is_constant() && (!misfit.is_constant() || misfit.Is(0))) {
    c.RequireAtMost(1, distance, "y was taken for matrices, so its shape must differ from a batch of vectors");
    return false;
  }
  c.RequireEqual(y, vectors, "y was taken for vectors, so its shape and that of x's rows");
  return true;
}

}  // namespace pirlift
