#include "pirlift/verify.h"

#include "tools/api/internals.h"
#include "tools/tasks/verification.h"

namespace pirlift {

absl::StatusOr<Verdict> Verify(const Model& model, const VerifyOptions& options) {
  return Guarded([&] {
    VerifyRequest request{.label = "the model",
                          .other_label = "the other model",
                          .sizes = options.sizes,
                          .tolerance = {options.rtol, options.atol},
                          .compile = ToCompileOptions(options.predictor)};
    if (options.other) request.other = Internals::ProgramOf(*options.other).Clone();
    if (options.inputs) request.inputs = BorrowTensors(*options.inputs, model.inputs());
    if (options.expected) request.expected = BorrowTensors(*options.expected, model.outputs());
    const Verification verification = VerifyModel(Internals::ProgramOf(model).Clone(), std::move(request));
    return Verdict{verification.agrees(), verification.ToText(), verification.ToJson()};
  });
}

}  // namespace pirlift
