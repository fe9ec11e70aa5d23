#include <cmath>

#include "kernels/executor/kernel.h"

namespace pirlift {
namespace {

// A box by its centre and size, as fractions of the image.
struct CentredBox {
  bool empty() const { return width < 1e-6 || height < 1e-6; }

  double x;
  double y;
  double width;
  double height;
};

double IntersectionOverUnion(const CentredBox& a, const CentredBox& b) {
  const double width = std::min({a.width, b.width, (a.width + b.width) / 2 - std::abs(a.x - b.x)});
  const double height = std::min({a.height, b.height, (a.height + b.height) / 2 - std::abs(a.y - b.y)});
  const double shared = width < 0 || height < 0 ? 0 : width * height;
  return shared / (a.width * a.height + b.width * b.height - shared);
}

double LogisticLoss(double logit, double label) {
  return std::max(logit, 0.0) - logit * label + std::log1p(std::exp(-std::abs(logit)));
}

class YoloLoss {
 public:
  explicit YoloLoss(KernelContext& k)
      : mask_(k.IntList("anchor_mask")),
        classes_(k.Int("class_num")),
        side_(k.In("x").dim(2)),
        cells_(side_ * side_),
        truths_(k.In("gt_label").dim(1)),
        ignore_above_(k.Real("ignore_thresh")),
        centre_scale_(k.Real("scale_x_y")),
        smoothing_(k.Bool("use_label_smooth") ? 1.0 / static_cast<double>(std::max<int64_t>(classes_, 40)) : 0),
        x_(k.Read<double>("x")),
        boxes_(k.Read<double>("gt_box")),
        labels_(k.Read<int64_t>("gt_label")),
        scores_(k.Read<double>("gt_score")),
        objectness_(k.WriteZeroed<double>("objectness_mask")),
        matches_(k.Write<int64_t>("gt_match_mask")) {
    const Reals sizes = k.RealList("anchors");
    const double pixels = k.Real("downsample_ratio") * static_cast<double>(side_);
    for (int64_t i = 0; i < sizes.count(); i += 2) anchors_.push_back({0, 0, sizes[i] / pixels, sizes[i + 1] / pixels});
  }

  double OfImage(int64_t image) const {
    IgnoreNearMisses(image);
    double loss = 0;
    for (int64_t truth = image * truths_; truth < (image + 1) * truths_; ++truth) loss += OfTruth(image, truth);
    for (int64_t map = image * mask_.count(); map < (image + 1) * mask_.count(); ++map) {
      for (int64_t cell = 0; cell < cells_; ++cell) {
        const double weight = objectness_[map * cells_ + cell];
        const double logit = Predicted(map, kObjectness, cell);
        if (weight > 1e-5) {
          loss += LogisticLoss(logit, 1) * weight;
        } else if (weight > -0.5) {
          loss += LogisticLoss(logit, 0);
        }
      }
    }
    return loss;
  }

 private:
  enum Channel { kX, kY, kWidth, kHeight, kObjectness, kFirstClass };

  // A map is what one anchor predicts for one image.
  double Predicted(int64_t map, int64_t channel, int64_t cell) const {
    return x_[(map * (classes_ + kFirstClass) + channel) * cells_ + cell];
  }

  CentredBox Truth(int64_t truth) const {
    const double* box = boxes_ + 4 * truth;
    return {box[0], box[1], box[2], box[3]};
  }

  CentredBox PredictedBox(int64_t map, int64_t cell) const {
    const auto centre = [&](int64_t position, Channel channel) {
      const double offset = centre_scale_ / (1 + std::exp(-Predicted(map, channel, cell))) - (centre_scale_ - 1) / 2;
      return (static_cast<double>(position) + offset) / static_cast<double>(side_);
    };
    const CentredBox& anchor = anchors_[mask_[map % mask_.count()]];
    return {centre(cell % side_, kX), centre(cell / side_, kY), anchor.width * std::exp(Predicted(map, kWidth, cell)),
            anchor.height * std::exp(Predicted(map, kHeight, cell))};
  }

  // A prediction that overlaps some truth well is not punished for claiming an object.
  void IgnoreNearMisses(int64_t image) const {
    for (int64_t i = image * mask_.count() * cells_; i < (image + 1) * mask_.count() * cells_; ++i) {
      const CentredBox predicted = PredictedBox(i / cells_, i % cells_);
      double best = 0;
      for (int64_t truth = image * truths_; truth < (image + 1) * truths_; ++truth) {
        if (!Truth(truth).empty()) best = std::max(best, IntersectionOverUnion(predicted, Truth(truth)));
      }
      if (best > ignore_above_) objectness_[i] = -1;
    }
  }

  int64_t BestAnchor(const CentredBox& box) const {
    const CentredBox size{0, 0, box.width, box.height};
    const auto worse = [&](const CentredBox& a, const CentredBox& b) {
      return IntersectionOverUnion(a, size) < IntersectionOverUnion(b, size);
    };
    return std::max_element(anchors_.begin(), anchors_.end(), worse) - anchors_.begin();
  }

  // The loss in position and class of the prediction that answers for a truth, if this layer has its anchor.
  double OfTruth(int64_t image, int64_t truth) const {
    const CentredBox box = Truth(truth);
    const auto found = box.empty() ? mask_.end() : std::find(mask_.begin(), mask_.end(), BestAnchor(box));
    matches_[truth] = found == mask_.end() ? -1 : found - mask_.begin();
    if (found == mask_.end()) return 0;
    const auto side = static_cast<double>(side_);
    const double x = box.x * side;
    const double y = box.y * side;
    Require(x >= 0 && x < side && y >= 0 && y < side, "the centre of a box in gt_box is outside the image");
    const int64_t cell = static_cast<int64_t>(y) * side_ + static_cast<int64_t>(x);
    const int64_t map = image * mask_.count() + matches_[truth];
    const double score = scores_ == nullptr ? 1 : scores_[truth];
    objectness_[map * cells_ + cell] = score;
    double loss = LogisticLoss(Predicted(map, kX, cell), x - std::floor(x)) +
                  LogisticLoss(Predicted(map, kY, cell), y - std::floor(y)) +
                  std::abs(Predicted(map, kWidth, cell) - std::log(box.width / anchors_[*found].width)) +
                  std::abs(Predicted(map, kHeight, cell) - std::log(box.height / anchors_[*found].height));
    loss *= 2 - box.width * box.height;
    for (int64_t label = 0; label < classes_; ++label) {
      const double target = label == labels_[truth] ? 1 - smoothing_ : smoothing_;
      loss += LogisticLoss(Predicted(map, kFirstClass + label, cell), target);
    }
    return loss * score;
  }

  List<CentredBox> anchors_;
  Ints mask_;
  int64_t classes_;
  int64_t side_;
  int64_t cells_;
  int64_t truths_;
  double ignore_above_;
  double centre_scale_;
  double smoothing_;
  const double* x_;
  const double* boxes_;
  const int64_t* labels_;
  const double* scores_;
  double* objectness_;
  int64_t* matches_;
};

void ComputeYoloLoss(KernelContext& k) {
  const YoloLoss yolo(k);
  auto* loss = k.Write<double>("loss");
  const Tensor& x = k.In("x");
  k.ParallelFor(x.dim(0), Product(x.shape().Slice(1)), [&](int64_t begin, int64_t end) {
    for (int64_t image = begin; image < end; ++image) loss[image] = yolo.OfImage(image);
  });
}

const KernelTable kKernels = {{"yolo_loss", {{DType::kF64, ComputeYoloLoss}}}};

}  // namespace
}  // namespace pirlift
