// Runs a model that has `gap`, the global average pool of Paddle's custom-op demo, on an input that counts from 0 to 9.
#include <pirlift/pirlift.h>

#include <iostream>
#include <numeric>

using pirlift::Array;
using pirlift::ArrayType;
using pirlift::Attributes;

absl::StatusOr<std::vector<ArrayType>> InferGap(const std::vector<ArrayType>& inputs, const Attributes&) {
  const ArrayType& x = inputs[0];
  if (x.shape.size() != 4) return absl::InvalidArgumentError("X must be a batch of images");
  return std::vector<ArrayType>{{x.type, {x.shape[0], x.shape[1], 1, 1}}};
}

absl::Status RunGap(const std::vector<Array>& inputs, const Attributes&, const std::vector<Array>& outputs) {
  const auto x = inputs[0].Elements<const float>();
  if (!x.ok()) return x.status();
  const int64_t area = inputs[0].shape[2] * inputs[0].shape[3];
  const float* plane = x->data();
  const std::span<float> means = *outputs[0].Elements<float>();
  for (float& mean : means) {
    mean = std::accumulate(plane, plane + area, 0.0) / area;
    plane += area;
  }
  return absl::OkStatus();
}

absl::Status RegisterGap() {
  return pirlift::RegisterOp({.type = "gap",
                              .inputs = {"X"},
                              .outputs = {"Out"},
                              .attributes = {{"test_attr1", std::vector<int32_t>()}, {"test_attr2", 0}},
                              .shape_rule = InferGap,
                              .kernel = RunGap});
}

absl::Status Run(const char* path) {
  if (const absl::Status registered = RegisterGap(); !registered.ok()) return registered;
  const auto model = pirlift::Model::Load(path);
  if (!model.ok()) return model.status();
  const auto predictor = model->Compile();
  if (!predictor.ok()) return predictor.status();

  std::vector<int64_t> shape;
  for (pirlift::Size size : model->inputs().at(0).shape) shape.push_back(size.number().value_or(2));
  std::vector<float> x(std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies()));
  for (size_t i = 0; i < x.size(); ++i) x[i] = i % 10;
  const auto outputs = predictor->Run({Array::Borrow("", x, shape)});
  if (!outputs.ok()) return outputs.status();
  const auto values = outputs->at(0).Elements<float>();
  if (!values.ok()) return values.status();
  for (float value : *values) std::cout << value << '\n';
  return absl::OkStatus();
}

int main(int argc, char** argv) {
  const absl::Status status = argc == 2 ? Run(argv[1]) : absl::UnknownError("usage: MODEL");
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
