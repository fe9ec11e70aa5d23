// Converts the model of make_stripes_model.py to PIR, and asks it about an image with horizontal stripes.
#include <pirlift/pirlift.h>

#include <cmath>
#include <iostream>

absl::Status ConvertAndRun(const char* source, const char* target) {
  const absl::Status converted = pirlift::Convert(source, target, {.write = {.force = true}});
  if (!converted.ok()) return converted;
  const absl::StatusOr<pirlift::Model> model = pirlift::Model::Load(target);
  if (!model.ok()) return model.status();
  const absl::StatusOr<pirlift::Predictor> predictor = model->Compile({.threads = 2});
  if (!predictor.ok()) return predictor.status();

  std::vector<float> pixels;
  for (int row = 0; row < 24; ++row) pixels.insert(pixels.end(), 32, std::sin(row));
  const auto outputs = predictor->Run({pirlift::Array::Borrow("image", pixels, {1, 1, 24, 32})});
  if (!outputs.ok()) return outputs.status();
  const auto odds = outputs->front().Elements<float>();
  if (!odds.ok()) return odds.status();
  for (float value : *odds) std::cout << value << '\n';
  return absl::OkStatus();
}

int main(int argc, char** argv) {
  const absl::Status status = argc == 3 ? ConvertAndRun(argv[1], argv[2]) : absl::UnknownError("usage: MODEL OUT.json");
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
