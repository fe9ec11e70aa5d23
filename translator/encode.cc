#include "translator/encode.h"

#include "ir/core/dot.h"
#include "ir/core/printer.h"
#include "translator/legacy/writer.h"
#include "translator/pir/writer.h"

namespace pirlift {
namespace {

std::string Write(LegalProgram& legal) {
  return legal.release == Release::kPaddle26 ? WriteLegacy(legal) : WritePir(legal);
}

}  // namespace

EncodedProgram EncodeProgram(const Program& program, const std::filesystem::path& path, std::optional<Release> wanted) {
  if (path.extension() == ".dot") return {PrintDot(program)};
  if (path.extension() == ".pir") return {PrintProgram(program), program.weights()};
  const bool legacy = path.extension() == ".pdmodel";
  Require(legacy || path.extension() == ".json", "the output ", Quoted(path.string()),
          " must end in .json (PIR), .pdmodel (legacy), .pir (text) or .dot");
  const Release release = wanted.value_or(legacy ? Release::kPaddle26 : Release::kPaddle30);
  Require(legacy || release != Release::kPaddle26, "Paddle 2.6 cannot load PIR; name the output .pdmodel");
  LegalProgram legal = Legalize(program, legacy ? Release::kPaddle26 : release);
  std::string bytes = Write(legal);
  FailOnBlockers(legal.blockers, Text("be written for ", NameOf(legal.release)));
  return {std::move(bytes), std::move(legal.program.weights())};
}

std::vector<std::string> WriteBlockers(const Program& program, Release release) {
  LegalProgram legal = Legalize(program, release);
  Write(legal);
  return legal.blockers;
}

}  // namespace pirlift
