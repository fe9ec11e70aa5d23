#include "translator/pir/region_reader.h"

#include "absl/cleanup/cleanup.h"
#include "ir/ops/terms.h"
#include "ir/shape/inference.h"
#include "ir/shape/regions.h"

namespace pirlift {
namespace {

List<PirId> IdsOf(const List<PirValue>& values) {
  List<PirId> ids;
  for (const PirValue& value : values) ids.push_back(value.id);
  return ids;
}

}  // namespace

// The outer variables that the regions of `op` overwrite, which it must give as further results.
List<PirId> RegionReader::OuterWrites(const PirOp& op, int64_t regions) const {
  Require(op.regions.count() == regions, "it must have ", regions, " regions");
  List<PirId> outer;
  for (const PirId variable : bindings_.variables().OverwrittenIn(op)) {
    if (bindings_.Find(variable) != nullptr) outer.push_back(variable);
  }
  return outer;
}

Values RegionReader::ReadEach(const List<PirId>& ids) {
  Values values;
  for (const PirId id : ids) values.push_back(bindings_.One(id).value());
  return values;
}

// Adds the values from outside `block` that its ops read.
void RegionReader::CollectOuterReads(const PirBlock& block, Values& values) const {
  for (const PirOp& op : block.ops) {
    values.append_range(bindings_.DefinedOperands(op));
    for (const PirBlock& region : op.regions) CollectOuterReads(region, values);
  }
}

// Its arguments, which go by `arg_ids`, must be there already.
void RegionReader::ReadRegion(const PirBlock& source, Block& region, const List<PirId>& arg_ids,
                              const List<PirId>& outer_writes) {
  Values outer = region.args();
  CollectOuterReads(source, outer);
  const int block_index = blocks_;
  // Whether a failure at these sizes matters is decided when the finished op is inferred.
  VisitRegion(outer, program_.constraints(), [&] {
    while (!region.ops().empty()) region.ops().back().Erase();
    blocks_ = block_index;
    ReadInScope(source, region, arg_ids, outer_writes);
  });
}

void RegionReader::ReadInScope(const PirBlock& source, Block& region, const List<PirId>& arg_ids,
                               const List<PirId>& outer_writes) {
  const Location location = builder_.location();
  const absl::Cleanup leave = [&, &outer = builder_.block()] {
    bindings_.LeaveRegion();
    builder_.MoveTo(outer);
  };
  builder_.MoveTo(region);
  bindings_.EnterRegion();
  for (int64_t i = 0; i < arg_ids.count(); ++i) bindings_.Bind(arg_ids[i], Values{region.args()[i]});
  read_ops_(source, blocks_++);
  builder_.set_location(location);
  const bool yields = !source.ops.empty() && source.ops.back().name == "cf.yield";
  builder_.Insert(
      OpDraft("cf.yield", {ReadEach((yields ? source.ops.back().operands : List<PirId>()) + outer_writes)}));
}

void RegionReader::FinishRegionOp(Operation& op, const List<PirId>& result_ids) {
  InferOp(op, program_);
  const Values results = op.results();
  Require(results.size() == result_ids.size(), "it yields ", results.size(), " values for ", result_ids.size(),
          " results");
  for (int64_t i = 0; i < results.count(); ++i) bindings_.Bind(result_ids[i], Values{results[i]});
}

void RegionReader::ReadIf(const PirOp& op) {
  const List<PirId> writes = OuterWrites(op, 2);
  Operation& branch = builder_.Insert(OpDraft("if", {bindings_.One(op.operands[0])}));
  for (int i = 0; i < 2; ++i) ReadRegion(op.regions[i], branch.region(i), {}, writes);
  FinishRegionOp(branch, IdsOf(op.results) + writes);
}

// What a loop's body may assume of a carried value: the sizes that the file calls fixed, and nothing of its elements.
Type RegionReader::CarriedType(const Type& initial, const PirType& declared) {
  Type type = DeclaredType(declared, program_.constraints());
  if (initial.is_array()) return type;
  if (type.rank() != initial.rank()) type.shape = initial.shape;
  for (int64_t axis = 0; axis < type.rank(); ++axis) {
    if (type.dim(axis).is_constant()) type.shape[axis] = initial.dim(axis);
  }
  type.kind = initial.kind;
  type.dtype = initial.dtype;
  type.lod = initial.lod;
  return type;
}

// An array that a loop fills starts empty, so only the loop's own ops declare what it holds.
PirType RegionReader::DeclaredOverwrite(const PirBlock& block, PirId variable) const {
  for (const PirOp& op : block.ops) {
    for (const PirValue& result : op.results) {
      if (bindings_.variables().Of(result.id) == List<PirId>{variable}) return result.type;
    }
    for (const PirBlock& region : op.regions) {
      if (PirType type = DeclaredOverwrite(region, variable); type.kind != PirType::Kind::kNull) return type;
    }
  }
  return {};
}

void RegionReader::ReadWhile(const PirOp& op) {
  const List<PirId> writes = OuterWrites(op, 1);
  const PirBlock& body = op.regions[0];
  const Values initial = ReadEach(op.operands.Slice(1) + writes);
  Require(body.args.count() == op.operands.count() - 1, "its body must take each carried value");
  Operation& loop = builder_.Insert(OpDraft("while", {bindings_.One(op.operands[0]), initial}));
  for (int64_t i = 0; i < initial.count(); ++i) {
    const PirType declared =
        i < body.args.count() ? body.args[i].type : DeclaredOverwrite(body, writes[i - body.args.count()]);
    loop.region(0).AddArg(CarriedType(initial[i]->type(), declared));
  }
  ReadRegion(body, loop.region(0), IdsOf(body.args) + writes, writes);
  FinishRegionOp(loop, IdsOf(op.results) + writes);
}

void RegionReader::ReadSelection(const PirOp& op) {
  Term chosen = bindings_.One(op.operands[1]);
  for (int64_t candidate = 1; candidate + 1 < op.operands.count(); ++candidate) {
    Operation& branch = builder_.Insert(
        OpDraft("if", {Equal(Cast(bindings_.One(op.operands[0]), DType::kI32), static_cast<double>(candidate))}));
    for (int i = 0; i < 2; ++i) {
      Builder inner(program_);
      inner.MoveTo(branch.region(i));
      inner.Insert(OpDraft("cf.yield", {i == 0 ? bindings_.One(op.operands[1 + candidate]) : chosen}));
    }
    InferOp(branch, program_);
    chosen = builder_.Wrap(branch.result());
  }
  bindings_.Bind(op.results[0].id, chosen);
}

}  // namespace pirlift
