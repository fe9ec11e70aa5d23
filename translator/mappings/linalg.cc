#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

// Legacy programs hold ranks as int32, and Paddle 3.3 as int64.
void ConvertMatrixRank(LegacyOp& op) {
  if (op.Has("TolTensor")) op.Ignore("tol");
  const Term rank = Cast(op.Emit(op.Draft(op.Has("TolTensor") ? "matrix_rank_tol" : ""))["out"], DType::kI32);
  for (const SlotDesc& output : op.desc().outputs) op.Bind(output.name, rank);
}

const ConverterTable kConverters = {{"matrix_rank", ConvertMatrixRank}};

}  // namespace
}  // namespace pirlift
