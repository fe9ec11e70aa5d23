#include "translator/files/file_kind.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "ir/core/byte_order_mark.h"
#include "ir/core/text.h"

namespace pirlift {
namespace {

using namespace std::string_view_literals;

struct Signature {
  size_t offset;
  std::string_view magic;
  std::string_view description;
};

constexpr std::string_view kTar = "a tar archive; unpack it with `tar xf`, and give the folder that comes out";
constexpr std::string_view kUtf16 = "UTF-16 text; save it as UTF-8";

constexpr Signature kSignatures[] = {
    {0, "version https://git-lfs", "a Git LFS pointer, not the file it stands for; fetch that with `git lfs pull`"},
    {0, "PK\x03\x04", "a zip archive (as .npz and PyTorch files are); if it holds a Paddle model, unpack it first"},
    {0, "\x1f\x8b", "compressed with gzip; unpack it first"},
    {0, "BZh", "compressed with bzip2; unpack it first"},
    {0, "\xfd\x37zXZ", "compressed with xz; unpack it first"},
    {0, "\x28\xb5\x2f\xfd", "compressed with Zstandard; unpack it first"},
    {0, "7z\xbc\xaf", "a 7-Zip archive; unpack it first"},
    {0, "Rar!", "a RAR archive; unpack it first"},
    {0, "\x93NUMPY", "a NumPy array; give it as an input, with --input NAME=FILE"},
    {0, "\x89HDF", "an HDF5 file, as Keras saves; pirlift reads PaddlePaddle models only"},
    {0, "GGUF", "a GGUF model; pirlift reads PaddlePaddle models only"},
    {4, "TFL3", "a TensorFlow Lite model; pirlift reads PaddlePaddle models only"},
    {4, "\0\0\0\0{\""sv, "a safetensors file; pirlift needs the .pdiparams file that was exported with the model"},
    {0, "\0\x05\x16\x07"sv, "the metadata that macOS keeps beside a file; give the file whose name lacks the \"._\""},
    {0, "\xff\xfe", kUtf16},
    {0, "\xfe\xff", kUtf16},
    {257, "ustar\0\x30\x30"sv, kTar},
    {257, "ustar  \0"sv, kTar},
};

// Paddle's binary files have control characters among their first few bytes.
bool IsText(std::string_view bytes) {
  return std::ranges::none_of(
      bytes.substr(0, 256), [](unsigned char byte) { return absl::ascii_iscntrl(byte) && !absl::ascii_isspace(byte); });
}

bool IsMarkup(std::string_view bytes) {
  const std::string_view text = WithoutByteOrderMark(bytes);
  const size_t first = text.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && text[first] == '<' && IsText(text);
}

// Lines such as "17 gid=672505530", each starting with its own length.
bool IsPaxHeader(std::string_view bytes) {
  const std::string_view line = bytes.substr(0, bytes.substr(0, 4096).find('\n') + 1);
  return line.starts_with(std::to_string(line.size()) + " ") && line.contains('=');
}

bool IsPickle(std::string_view bytes) {
  // Protocols 0 and 1 have no header, so they are known by how a dict starts.
  return bytes.starts_with("(dp") || bytes.starts_with("}q") ||
         (bytes.size() > 2 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5);
}

// A ModelProto starts with its small ir_version, then a string or its graph.
bool IsOnnx(std::string_view bytes) {
  return bytes.size() > 3 && bytes[0] == 0x08 && bytes[1] > 0 && bytes[1] < 32 && (bytes[2] & 7) == 2;
}

// A .nb file starts with a 16-bit format number and the optimizer's version as text; the protobuf form is a
// ProgramDesc whose ops have been bound to kernels.
bool IsLiteOutput(std::string_view bytes) {
  if (bytes.starts_with('\n')) return bytes.contains("\n\x16__@kernel_type_attr@__");
  return bytes.size() > 18 && bytes[0] >= 1 && bytes[0] <= 2 && bytes[1] == 0 && absl::ascii_isalnum(bytes[2]);
}

}  // namespace

// A record starts with its version, 0, and a small count of LoD levels.
bool StartsLikeWeights(std::string_view bytes) {
  return bytes.size() >= 20 && bytes.starts_with("\0\0\0\0"sv) && bytes.substr(5).starts_with("\0\0\0\0\0\0\0"sv);
}

std::optional<std::string> DescribeText(std::string_view bytes) {
  if (!IsText(bytes)) return std::nullopt;
  return Text("text that starts ", Quoted(WithoutByteOrderMark(bytes).substr(0, 60)),
              "; if that is a server's answer, download the raw file again");
}

std::optional<std::string> DescribeForeignFile(std::string_view bytes) {
  if (bytes.empty()) return "empty; download or export it again";
  if (bytes.size() >= 64 && bytes.substr(0, 4096).find_first_not_of('\0') == std::string_view::npos) {
    return "zeros at its start, as a download that was never finished is; download or export it again";
  }
  if (StartsLikeWeights(bytes)) return std::nullopt;  // they can hold any magic by chance
  for (const auto& [offset, magic, description] : kSignatures) {
    if (bytes.size() >= offset && bytes.substr(offset).starts_with(magic)) return std::string(description);
  }
  if (IsMarkup(bytes)) {
    return "an HTML or XML page, probably a server's error or preview page; download the raw file again";
  }
  if (IsPaxHeader(bytes)) {
    return "a tar archive's PaxHeader entry, not the file it describes; give the file of the same name outside the "
           "PaxHeader folder, or unpack the archive again with GNU tar";
  }
  if (IsPickle(bytes)) {
    return "a Python pickle, such as a .pdparams or .pdopt training checkpoint or a .pdiparams.info file, which "
           "pirlift never unpickles; export the model for inference (paddle.jit.save) to get a program and its "
           ".pdiparams";
  }
  if (IsOnnx(bytes)) return "an ONNX model; pirlift reads PaddlePaddle models only";
  if (IsLiteOutput(bytes)) {
    return "the output of Paddle-Lite's optimizer, which only Paddle-Lite runs; give the model that it was made from";
  }
  return std::nullopt;
}

}  // namespace pirlift
