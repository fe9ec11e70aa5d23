// NumPy's .npy and .npz files. uint16 stands for bfloat16, as in Paddle, and LoD level k of NAME is the array
// NAME.lod<k>.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "ir/core/tensor.h"

namespace pirlift {

using NamedTensors = std::map<std::string, Tensor>;

Tensor ReadNpy(const std::filesystem::path& path);
NamedTensors ReadNpz(const std::filesystem::path& path);
void WriteNpz(const NamedTensors& tensors, const std::filesystem::path& path);

}  // namespace pirlift
