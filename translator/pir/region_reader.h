#pragma once

#include <functional>
#include <utility>

#include "translator/pir/bindings.h"

namespace pirlift {

// Reads PIR's control flow. What a region overwrites in place becomes further results of its op.
class RegionReader {
 public:
  // Reads a block's ops at the builder's place. Messages call the block by `index`.
  using BlockReader = std::function<void(const PirBlock& block, int index)>;

  RegionReader(Program& program, Builder& builder, PirBindings& bindings, BlockReader read_ops)
      : program_(program), builder_(builder), bindings_(bindings), read_ops_(std::move(read_ops)) {}

  void ReadIf(const PirOp& op);
  void ReadWhile(const PirOp& op);
  // `select_input`, as an `if` for each candidate after the first.
  void ReadSelection(const PirOp& op);

 private:
  List<PirId> OuterWrites(const PirOp& op, int64_t regions) const;
  Values ReadEach(const List<PirId>& ids);
  void CollectOuterReads(const PirBlock& block, Values& values) const;
  void ReadRegion(const PirBlock& source, Block& region, const List<PirId>& arg_ids, const List<PirId>& outer_writes);
  void ReadInScope(const PirBlock& source, Block& region, const List<PirId>& arg_ids, const List<PirId>& outer_writes);
  void FinishRegionOp(Operation& op, const List<PirId>& result_ids);
  Type CarriedType(const Type& initial, const PirType& declared);
  PirType DeclaredOverwrite(const PirBlock& block, PirId variable) const;

  Program& program_;
  Builder& builder_;
  PirBindings& bindings_;
  BlockReader read_ops_;
  int blocks_ = 1;
};

}  // namespace pirlift
