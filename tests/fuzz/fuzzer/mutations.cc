#include "tests/fuzz/fuzzer/mutations.h"

#include <cctype>
#include <cstring>

#include "proto/framework.pb.h"

namespace pirlift::testing {
namespace {

template <class Items>
auto& Any(Items& items, Random& random) {
  return items[static_cast<int>(random() % items.size())];
}

// Replaces, adds or drops one item.
template <class Items, class T>
void MutateList(Items& items, T item, Random& random) {
  const uint64_t choice = random() % 6;
  if (items.empty() || choice == 0) {
    *items.Add() = std::move(item);
  } else if (choice == 1) {
    items.RemoveLast();
  } else {
    Any(items, random) = std::move(item);
  }
}

void MutateAttr(wire::Attr& attr, Random& random) {
  const int64_t integer = EdgeInteger(random);
  const double real = EdgeReal(random);
  attr.set_b(!attr.b());
  attr.set_i(static_cast<int32_t>(integer));
  attr.set_l(integer);
  attr.set_f(static_cast<float>(real));
  attr.set_float64(real);
  attr.set_s(
      Pick(Strings{"", "NCHW", "NHWC", "SAME", "VALID", "max", "avg", "SUM", "MAX", "reflect", "nearest"}, random));
  if (attr.type() == wire::Attr::INTS) MutateList(*attr.mutable_ints(), attr.i(), random);
  if (attr.type() == wire::Attr::LONGS) MutateList(*attr.mutable_longs(), integer, random);
  if (attr.type() == wire::Attr::FLOATS) MutateList(*attr.mutable_floats(), attr.f(), random);
}

void MutateType(wire::DenseTensorDesc& type, Random& random) {
  const uint64_t choice = random() % 8;
  if (choice == 0) {
    type.set_lod_level(static_cast<int>(random() % 3));
  } else if (choice == 1) {
    type.mutable_tensor()->set_data_type(CodeOf(static_cast<DType>(random() % kDTypeCount)));
  } else {
    MutateList(*type.mutable_tensor()->mutable_dims(), EdgeInteger(random), random);
  }
}

void MutateOp(wire::OpDesc& op, const std::string& variable, Random& random) {
  if (!op.attrs().empty() && random() % 5 != 0) return MutateAttr(Any(*op.mutable_attrs(), random), random);
  auto& slots = random() % 4 == 0 ? *op.mutable_outputs() : *op.mutable_inputs();
  if (!slots.empty()) MutateList(*Any(slots, random).mutable_arguments(), variable, random);
}

struct Token {
  size_t start;
  size_t length;
};

bool StartsNumber(char letter) { return letter == '-' || std::isdigit(static_cast<unsigned char>(letter)) != 0; }

List<Token> TokensOf(const std::string& text, bool numbers) {
  const auto inside = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::strchr("_.-%", letter) != nullptr;
  };
  List<Token> tokens;
  for (auto end = text.begin(), start = end; (start = std::find_if(end, text.end(), inside)) != text.end();) {
    end = std::find_if_not(start, text.end(), inside);
    // In JSON, "1.conv2d" is a word.
    const bool number = StartsNumber(*start) && (start == text.begin() || start[-1] != '"');
    if (number == numbers)
      tokens.push_back({static_cast<size_t>(start - text.begin()), static_cast<size_t>(end - start)});
  }
  return tokens;
}

}  // namespace

std::string MutateLegacy(const std::string& bytes, Random& random) {
  wire::ProgramDesc program;
  if (!program.ParseFromString(bytes) || program.blocks().empty()) return bytes;
  wire::BlockDesc& block = Any(*program.mutable_blocks(), random);
  if (block.vars().empty() || block.ops().empty()) return bytes;
  wire::VarDesc& var = Any(*block.mutable_vars(), random);
  // Most of a small program's ops are feeds and fetches.
  wire::OpDesc* op = &Any(*block.mutable_ops(), random);
  for (int tries = 0; tries < 8 && (op->type() == "feed" || op->type() == "fetch"); ++tries)
    op = &Any(*block.mutable_ops(), random);
  if (random() % 5 < 2) {
    MutateType(*var.mutable_type()->mutable_dense_tensor(), random);
  } else {
    MutateOp(*op, var.name(), random);
  }
  return program.SerializeAsString();
}

std::string MutateText(std::string text, Random& random) {
  const bool numbers = random() % 4 != 0;
  const List<Token> tokens = TokensOf(text, numbers);
  if (tokens.empty()) return text;
  const auto [start, length] = Pick(tokens, random);
  const std::string old = text.substr(start, length);
  if (!numbers) {
    const Token other = Pick(tokens, random);
    return text.replace(start, length,
                        old == "true"    ? "false"
                        : old == "false" ? "true"
                                         : text.substr(other.start, other.length));
  }
  const uint64_t choice = random() % 8;
  if (choice == 0 && text[start + length] == ',') return text.erase(start, length + 1);
  if (choice == 1) return text.insert(start, old + ',');
  return text.replace(start, length,
                      old.find('.') == std::string::npos ? Text(EdgeInteger(random)) : Text(EdgeReal(random)));
}

}  // namespace pirlift::testing
