#include "kernels/reference/support/boxes.h"

namespace pirlift {

Ints ImageOffsets(const KernelContext& k, std::string_view boxes, std::string_view counts, int64_t index) {
  const Tensor& tensor = k.In(boxes, index);
  const int64_t rows = tensor.dim(0);
  if (!k.Has(counts)) {
    if (tensor.lod().empty()) return {0, rows};
    CheckLod(tensor.lod(), rows);
    return tensor.lod().back();
  }
  Ints offsets = {0};
  for (const int64_t count : k.In(counts, index).ToInts()) {
    Require(count >= 0 && count <= rows, counts, " gives an image ", count, " of ", rows, " boxes");
    offsets.push_back(offsets.back() + count);
  }
  Require(offsets.back() == rows, counts, " adds up to ", offsets.back(), ", but ", boxes, " has ", rows, " rows");
  return offsets;
}

void WriteImageCounts(KernelContext& k, std::string_view result, const Ints& offsets, int64_t index) {
  k.Resize(result, {offsets.count() - 1}, index);
  auto* counts = k.Write<int64_t>(result, index);
  for (int64_t i = 1; i < offsets.count(); ++i) counts[i - 1] = offsets[i] - offsets[i - 1];
}

}  // namespace pirlift
