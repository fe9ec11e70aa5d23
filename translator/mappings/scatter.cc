#include "translator/legacy/legacy_op.h"
#include "translator/targets/legalize.h"

namespace pirlift {
namespace {

// Up to 3.0 such a mean rounds toward zero, and from then on it rounds down.
bool IsMeanOfSignedIntegers(Term arr, const std::string& reduce) {
  return reduce == "mean" && IsInteger(arr.dtype()) && arr.dtype() != DType::kU8;
}

Term MeanAlongAxis(std::string_view division, Term arr, Term indices, Term values, int64_t axis, bool include_self) {
  const auto add = [&](Term own, Term received) {
    return own.Op("put_along_axis", {indices, received, axis, "add", include_self});
  };
  return Binary(division, add(arr, values), add(FullLike(arr, 1), FullLike(values, 1)));
}

void ConvertPutAlongAxis(LegacyOp& op) {
  const Term input = op.In("Input");
  const int64_t axis = WrapIndex(op.Int("Axis"), std::max<int64_t>(input.rank(), 1));
  if (IsMeanOfSignedIntegers(input, op.String("Reduce")) && !op.SavedSince(3, 1)) {
    return op.Bind("Result",
                   MeanAlongAxis("divide", input, op.In("Index"), op.In("Value"), axis, op.Bool("Include_self")));
  }
  OpDraft draft = op.Draft();
  draft["axis"] = axis;
  op.Emit(std::move(draft));
}

void RewritePutAlongAxis(Expansion& e) {
  if (!IsMeanOfSignedIntegers(e.In("arr"), e.String("reduce"))) return;
  e.Set("out", MeanAlongAxis("floor_divide", e.In("arr"), e.In("indices"), e.In("values"), e.Int("axis"),
                             e.Bool("include_self")));
}

// Before 2.4, `reduce_op` was called `pool_type`.
void ConvertGraphSend(LegacyOp& op) {
  OpDraft draft = op.Draft();
  if (op.HasAttr("pool_type")) draft["reduce_op"] = op.Attr("pool_type");
  op.Emit(std::move(draft));
}

const ConverterTable kConverters = {{"put_along_axis", ConvertPutAlongAxis}, {"graph_send", ConvertGraphSend}};
const RewriteTable kRewrites = {{"put_along_axis", RewritePutAlongAxis, Release::kPaddle26, Release::kPaddle30}};

}  // namespace
}  // namespace pirlift
