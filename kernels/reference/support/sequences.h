// What kernels on batches of sequences share.
#pragma once

#include <vector>

#include "kernels/executor/kernel.h"

namespace pirlift {

// Some rows, or some sequences of one LoD level.
struct Span {
  int64_t end() const { return begin + length; }

  int64_t begin;
  int64_t length;
};

List<Span> SpansOf(const Ints& offsets);
// The operand's sequences. If the operand `lengths` is given it is padded, and a row is one of its first two axes'
// items.
List<Span> SequencesOf(KernelContext& k, std::string_view param, std::string_view lengths = "");
// The rows that some sequences of a level cover. At the level below the last, they are rows already.
Span RowsOf(const Lod& lod, int64_t level, Span sequences);

// Joins pieces of tensors into a new one, with the LoD levels inside each piece.
class Splice {
 public:
  // `x` must outlive this. The pieces must all have as many levels from `level` on.
  void Add(const Tensor& x, int64_t level, Span sequences);
  // Ends a sequence of a new level above the pieces' own.
  void EndSequence() { groups_.push_back(lod_.empty() ? rows_ : lod_[0].count() - 1); }

  // `like` gives the element type and the shape of a row, and `outer` the levels above all the others.
  Tensor Finish(KernelContext& k, const Tensor& like, const Lod& outer = {}) const;

 private:
  std::vector<std::pair<const Tensor*, Span>> pieces_;
  Lod lod_;
  Ints groups_;
  int64_t rows_ = 0;
};

}  // namespace pirlift
