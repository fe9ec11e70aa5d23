#include "ir/core/census.h"

#include "ir/shape/dim_expr.h"

namespace pirlift {

Census::Census(const Program& program) {
  program.body().Walk([&](const Operation& op) {
    if (op.Is("builtin.parameter")) {
      ++weights;
      const Type& type = op.result()->type();
      if (!type.is_tensor() || !IsStatic(type.shape)) return;
      parameters = CheckedAdd(parameters, type.size().value());
      weight_bytes = CheckedAdd(weight_bytes, ByteSize(type.dtype, ToSizes(type.shape)));
    } else if (!op.Is("data") && !op.Is("fetch") && !op.Is("cf.yield")) {
      ++ops[op.name()];
      ++op_count;
    }
  });
}

}  // namespace pirlift
