#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

// Legacy programs hold ranks as int32, and Paddle 3.3 as int64.
void ConvertMatrixRank(LegacyOp& op) {
  if (op.Has("TolTensor")) op.Ignore("tol");
  const Term rank = Cast(op.Emit(op.Draft(op.Has("TolTensor") ? "matrix_rank_tol" : ""))["out"], DType::kI32);
  for (const SlotDesc& output : op.desc().outputs) op.Bind(output.name, rank);
}

// Paddle 2.6 still gave one matrix a vector of infos.
void ConvertLu(LegacyOp& op) {
  const Term infos = op.Emit(op.Draft())["infos"];
  const VarDesc* declared = op.Declared("Infos");
  if (infos.rank() == 0 && declared != nullptr && declared->shape.size() == 1)
    op.Bind("Infos", Reshape(infos, Ints{1}));
}

const ConverterTable kConverters = {{"lu", ConvertLu}, {"matrix_rank", ConvertMatrixRank}};

}  // namespace
}  // namespace pirlift
