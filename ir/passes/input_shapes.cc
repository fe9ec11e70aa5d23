#include "ir/passes/input_shapes.h"

#include "ir/passes/fold_shapes.h"
#include "ir/passes/rename.h"
#include "ir/shape/formula.h"
#include "ir/shape/inference.h"

namespace pirlift {
namespace {

const ShapeRequest* RequestFor(const Operation& input, const Program& program,
                               const std::vector<ShapeRequest>& requests) {
  return requests.empty() ? nullptr : FindRequest(requests, NameOf(input), NamesOf(program.inputs()));
}

}  // namespace

void SetInputShapes(Program& program, const std::vector<ShapeRequest>& requests) {
  if (requests.empty()) return;
  Require(!program.inputs().empty(), "the model has no inputs to give a shape");
  for (const Operation* input : program.inputs()) {
    const ShapeRequest* request = RequestFor(*input, program, requests);
    if (request == nullptr) continue;
    Type type = input->result()->type();
    Require(request->shape.count() == type.rank(), "the input ", Quoted(NameOf(*input)), " is ", type,
            ", so its shape cannot be ", request->shape);
    type.shape = request->shape;
    input->result()->set_type(std::move(type));
  }
  InferProgram(program);
}

void CheckRequestedSizes(const Program& program, const std::vector<ShapeRequest>& requests) {
  std::vector<GivenInput> given;
  for (const Operation* input : program.inputs()) {
    const ShapeRequest* request = RequestFor(*input, program, requests);
    const Shape& declared = input->result()->type().shape;
    if (request == nullptr || !IsStatic(request->shape) || request->shape.size() != declared.size()) continue;
    given.push_back({NameOf(*input), declared, ToSizes(request->shape)});
  }
  program.constraints().Check(given);
}

void RequireFreeAsRequested(const Program& program, const std::vector<ShapeRequest>& requests) {
  for (const Operation* input : program.inputs()) {
    const ShapeRequest* request = RequestFor(*input, program, requests);
    for (int64_t axis = 0; request != nullptr && axis < request->shape.count(); ++axis) {
      const Dim size = program.constraints().Resolve(request->shape[axis]);
      Require(!IsSymbol(request->shape[axis]) || !size.is_constant(), "axis ", axis, " of the input ",
              Quoted(NameOf(*input)), " cannot be left free: the model's ops work only if it is ", size);
    }
  }
}

void RequireDeclaredSizesFit(const Program& freed, const Program& declared) {
  const std::vector<Operation*> inputs = freed.inputs();
  const std::vector<Operation*> originals = declared.inputs();
  if (NamesOf(inputs) != NamesOf(originals)) return;
  std::vector<GivenInput> given;
  Shape symbols;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Shape& shape = inputs[i]->result()->type().shape;
    const Shape& original = originals[i]->result()->type().shape;
    if (shape.size() != original.size() || !IsStatic(original)) return;
    for (int64_t axis = 0; axis < shape.count(); ++axis) {
      if (shape[axis].is_constant() && !shape[axis].Is(original[axis])) return;
      if (IsSymbol(shape[axis])) symbols.push_back(shape[axis]);
    }
    given.push_back({NameOf(*inputs[i]), shape, ToSizes(original)});
  }
  if (SymbolsOf(symbols).size() < symbols.size()) return;  // the caller has tied sizes together
  try {
    freed.constraints().Check(given);
  } catch (const Error& error) {
    throw error.At("an op's meaning depends on sizes that were left free, so that the declared ones would be refused");
  }
}

void FoldRequestedShapes(Program& program, const std::vector<ShapeRequest>& requests) {
  Program general = program.Clone();
  int64_t freed = 0;
  for (const Operation* input : general.inputs()) {
    if (RequestFor(*input, general, requests) != nullptr) continue;
    Type type = input->result()->type();
    // No caller can spell these names.
    for (Dim& dim : type.shape) dim = dim.is_constant() ? Dim::Symbol(Text("default ", freed++)) : dim;
    input->result()->set_type(std::move(type));
  }
  try {
    if (freed > 0) InferProgram(general);
  } catch (const Error&) {
    return;  // nothing is known to hold at every size
  }
  FoldShapes(general);
  const std::vector<Operation*> declared = program.inputs();
  const std::vector<Operation*> folded = general.inputs();
  for (size_t i = 0; i < folded.size(); ++i) folded[i]->result()->set_type(declared[i]->result()->type());
  InferProgram(general);
  program = std::move(general);
}

}  // namespace pirlift
