#include "kernels/reference/support/boxes.h"

#include "ir/ops/boxes.h"

namespace pirlift {
namespace {

using Pair = std::array<double, 2>;  // x and y

// Boxes of the same sizes around each cell of a feature map.
struct BoxGrid {
  std::vector<Pair> sizes;
  Pair origin;
  Pair step;
  Pair unit = {1, 1};
  bool clip = false;
};

template <class T>
void WriteBoxesAndVariances(KernelContext& k, const BoxGrid& grid) {
  const std::string& result = k.schema().results[0].name;
  const Ints& shape = k.OutShape(result);
  const int64_t total = Product(shape);
  if (total == 0) return;
  T* const boxes = k.Write<T>(result);
  T* box = boxes;
  for (int64_t y = 0; y < shape[0]; ++y) {
    for (int64_t x = 0; x < shape[1]; ++x) {
      const Pair centre = {grid.origin[0] + static_cast<double>(x) * grid.step[0],
                           grid.origin[1] + static_cast<double>(y) * grid.step[1]};
      for (const Pair& size : grid.sizes) {
        for (const double side : {-0.5, 0.5}) {
          for (int axis = 0; axis < 2; ++axis)
            *box++ = static_cast<T>((centre[axis] + side * size[axis]) / grid.unit[axis]);
        }
      }
    }
  }
  for (int64_t i = 0; i < total && grid.clip; i += 4) ClipBox<T>(boxes + i, 1, 1);
  const Reals given = k.RealList("variances");
  T* variances = k.Write<T>(k.schema().results[1].name);
  for (int64_t i = 0; i < total; i += 4) std::copy_n(given.begin(), 4, variances + i);
}

template <class T>
void PriorBox(KernelContext& k) {
  BoxGrid grid = {.sizes = PriorSizes(k), .step = {k.Real("step_w"), k.Real("step_h")}, .clip = k.Bool("clip")};
  const bool derive_steps = grid.step[0] == 0 || grid.step[1] == 0;
  for (int axis = 0; axis < 2; ++axis) {
    grid.unit[axis] = static_cast<double>(k.In("image").dim(3 - axis));
    if (derive_steps) grid.step[axis] = grid.unit[axis] / static_cast<double>(k.In("input").dim(3 - axis));
    grid.origin[axis] = k.Real("offset") * grid.step[axis];
  }
  WriteBoxesAndVariances<T>(k, grid);
}

template <class T>
void AnchorGenerator(KernelContext& k) {
  const Reals stride = k.RealList("stride");
  const double offset = k.Real("offset");
  BoxGrid grid = {.origin = {offset * (stride[0] - 1), offset * (stride[1] - 1)}, .step = {stride[0], stride[1]}};
  for (const double ratio : k.RealList("aspect_ratios")) {
    const T width = std::round(std::sqrt(static_cast<T>(stride[0] * stride[1] / ratio)));
    const T height = std::round(width * static_cast<T>(ratio));
    for (const double size : k.RealList("anchor_sizes")) {
      grid.sizes.push_back({size / stride[0] * width - 1, size / stride[1] * height - 1});
    }
  }
  WriteBoxesAndVariances<T>(k, grid);
}

// The deltas that move `prior` onto `target`.
template <class T>
Box<T> EncodeBox(const T* prior, const T* target, T offset) {
  Box<T> deltas;
  for (int axis = 0; axis < 2; ++axis) {
    const T size = prior[axis + 2] - prior[axis] + offset;
    deltas[axis] = ((target[axis + 2] + target[axis]) / 2 - (prior[axis] + size / 2)) / size;
    deltas[axis + 2] = std::log(std::abs((target[axis + 2] - target[axis] + offset) / size));
  }
  return deltas;
}

template <class T>
void BoxCoder(KernelContext& k) {
  const bool encodes = k.String("code_type") == "encode_center_size";
  const bool prior_by_row = CodedRows(k) == "prior_box";
  const T offset = k.Bool("box_normalized") ? 0 : 1;
  const T* priors = k.Read<T>("prior_box");
  const T* targets = k.Read<T>("target_box");
  const T* variances = k.Read<T>("prior_box_var");
  Box<T> common = {1, 1, 1, 1};
  const Reals given = k.RealList("variance");
  std::copy(given.begin(), given.end(), common.begin());
  const Ints& shape = k.OutShape("output_box");
  T* out = k.Write<T>("output_box");
  k.ParallelFor(shape[0] * shape[1], 16, [&, columns = shape[1]](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t prior = 4 * (prior_by_row ? i / columns : i % columns);
      const T* variance = variances == nullptr ? common.data() : variances + prior;
      Box<T> box;
      if (encodes) {
        box = EncodeBox(priors + prior, targets + i / columns * 4, offset);
        for (int j = 0; j < 4; ++j) box[j] /= variance[j];
      } else {
        for (int j = 0; j < 4; ++j) box[j] = variance[j] * targets[4 * i + j];
        box = DecodeBox(priors + prior, box, offset);
      }
      std::copy(box.begin(), box.end(), out + 4 * i);
    }
  });
  k.Out("output_box").ShareLod(k.In(CodedRows(k)));
}

template <class T>
void BoxClip(KernelContext& k) {
  const Ints offsets = ImageOffsets(k, "input", "");
  Require(offsets.count() - 1 == k.In("im_info").dim(0), "input has the boxes of ", offsets.count() - 1,
          " images, but im_info describes ", k.In("im_info").dim(0));
  const int64_t row = Product(k.In("input").shape().Slice(1));
  const T* info = k.Read<T>("im_info");
  T* out = k.Write<T>("output");
  std::copy_n(k.Read<T>("input"), k.In("input").size(), out);
  for (int64_t image = 0; image + 1 < offsets.count(); ++image) {
    const Box<T> limits = {info[3 * image], info[3 * image + 1], info[3 * image + 2]};
    const int64_t end = offsets[image + 1] * row;
    for (int64_t i = offsets[image] * row; i < end; i += 4) ClipToOriginalImage(out + i, limits.data());
  }
}

template <class T>
T Sigmoid(T x) {
  return 1 / (1 + std::exp(-x));
}

// For each anchor a YOLO head has planes of x, y, width, height, confidence and each class's score. Planes that
// predict each anchor's overlap may come first.
template <class T>
class YoloHead {
 public:
  explicit YoloHead(KernelContext& k)
      : x_(k.Read<T>("x")),
        image_sizes_(k.Read<T>("img_size")),
        anchors_(k.RealList("anchors")),
        grid_({k.In("x").dim(3), k.In("x").dim(2)}),
        channels_(k.In("x").dim(1)),
        classes_(k.Int("class_num")),
        iou_aware_(k.Bool("iou_aware")),
        clip_(k.Bool("clip_bbox")),
        iou_weight_(static_cast<T>(k.Real("iou_aware_factor"))),
        threshold_(static_cast<T>(k.Real("conf_thresh"))),
        stretch_(static_cast<T>(k.Real("scale_x_y"))),
        stride_(static_cast<T>(k.Real("downsample_ratio"))) {}

  int64_t kinds() const { return anchors_.count() / 2; }
  int64_t cells() const { return grid_[0] * grid_[1]; }
  int64_t classes() const { return classes_; }

  // Leaves the rows of cells below the threshold alone.
  void Decode(int64_t image, int64_t kind, T* boxes, T* scores) const {
    const T* overlaps = x_ + (image * channels_ + kind) * cells();
    const T* planes = x_ + (image * channels_ + (iou_aware_ ? kinds() : 0) + kind * (classes_ + 5)) * cells();
    for (int64_t cell = 0; cell < cells(); ++cell) {
      const auto plane = [&](int64_t index) { return planes[index * cells() + cell]; };
      T confidence = Sigmoid(plane(4));
      if (iou_aware_)
        confidence = std::pow(confidence, 1 - iou_weight_) * std::pow(Sigmoid(overlaps[cell]), iou_weight_);
      if (confidence < threshold_) continue;
      for (int axis = 0; axis < 2; ++axis) {
        const T size = image_sizes_[2 * image + 1 - axis];
        const T cell_size = size / static_cast<T>(grid_[axis]);
        const auto position = static_cast<T>(axis == 0 ? cell % grid_[0] : cell / grid_[0]);
        const T centre = (position + Sigmoid(plane(axis)) * stretch_ - (stretch_ - 1) / 2) * cell_size;
        const T half = std::exp(plane(axis + 2)) * static_cast<T>(anchors_[2 * kind + axis]) * cell_size / stride_ / 2;
        boxes[4 * cell + axis] = clip_ ? std::max(T{0}, centre - half) : centre - half;
        boxes[4 * cell + axis + 2] = clip_ ? std::min(size - 1, centre + half) : centre + half;
      }
      for (int64_t c = 0; c < classes_; ++c) scores[cell * classes_ + c] = confidence * Sigmoid(plane(5 + c));
    }
  }

 private:
  const T* x_;
  const T* image_sizes_;
  Reals anchors_;
  std::array<int64_t, 2> grid_;
  int64_t channels_, classes_;
  bool iou_aware_, clip_;
  T iou_weight_, threshold_, stretch_, stride_;
};

template <class T>
void YoloBox(KernelContext& k) {
  if (k.In("x").size() == 0) return;
  const YoloHead<T> head(k);
  T* boxes = k.WriteZeroed<T>("boxes");
  T* scores = k.WriteZeroed<T>("scores");
  k.ParallelFor(k.In("x").dim(0) * head.kinds(), 16 * head.cells(), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      head.Decode(i / head.kinds(), i % head.kinds(), boxes + i * head.cells() * 4,
                  scores + i * head.cells() * head.classes());
    }
  });
}

const KernelTable kKernels = {
    {"prior_box", PIRLIFT_FLOATS(PriorBox)}, {"anchor_generator", PIRLIFT_FLOATS(AnchorGenerator)},
    {"box_coder", PIRLIFT_FLOATS(BoxCoder)}, {"box_clip", PIRLIFT_FLOATS(BoxClip)},
    {"yolo_box", PIRLIFT_FLOATS(YoloBox)},
};

}  // namespace
}  // namespace pirlift
