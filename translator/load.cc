#include "translator/load.h"

#include "ir/core/parser.h"
#include "ir/passes/input_shapes.h"
#include "translator/files/file_kind.h"
#include "translator/files/locate.h"
#include "translator/legacy/translator.h"
#include "translator/pir/reader.h"

namespace pirlift {
namespace {

namespace fs = std::filesystem;

// Gives each format's reader the weights that its program declares.
class WeightSource {
 public:
  WeightSource(const fs::path& model, const LoadOptions& options) : options_(options) {
    if (options.read_weights) return;
    path_ = LocateWeights(model, options.params);
  }

  Program::Weights Read(const DeclaredWeights& declared) const {
    if (options_.weights == LoadOptions::Weights::kNone || (declared.empty() && options_.params.empty())) return {};
    return options_.read_weights ? options_.read_weights(declared) : ReadStoredWeights(path_, declared);
  }

  void Finish(Program& program) const {
    if (!program.weights().empty() && !fs::is_directory(path_)) program.origin().weights_path = path_.string();
    if (options_.weights != LoadOptions::Weights::kRequired) return;
    for (const Operation* weight : program.Find("builtin.parameter")) {
      if (program.weights().contains(NameOf(*weight))) continue;
      const std::string expected = fs::path(program.origin().path).filename().replace_extension(".pdiparams").string();
      Fail("the weights of ", Quoted(program.origin().path), " are missing: ", Quoted(path_.string()), " has no ",
           Quoted(expected), ", \"__params__\" or \"params\", and no file for the variable ", Quoted(NameOf(*weight)),
           ". Name them with --params, or convert without them with --no-weights", NoteOnContents(path_));
    }
  }

 private:
  const LoadOptions& options_;
  fs::path path_;
};

// Errors in the program name its file; those in the weights name theirs.
template <class Read>
auto InFile(const fs::path& path, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    throw error.At(Quoted(path.string()));
  }
}

Program ReadLegacy(const fs::path& path, std::string_view bytes, const WeightSource& source,
                   const LoadOptions& options) {
  Require(!StartsLikeWeights(bytes), Quoted(path.string()),
          " holds weights, not a program; give the .pdmodel or .json file first, and this one after --params");
  if (const std::optional<std::string> text = DescribeText(bytes))
    Fail(Quoted(path.string()), " is no program, but ", *text);
  const ProgramDesc desc = InFile(path, [&] { return ProgramDesc::Parse(bytes); });
  DeclaredWeights declared;
  for (const BlockDesc& block : desc.blocks) {
    for (const VarDesc& var : block.vars) {
      if (var.IsStored()) declared.insert({var.name, {var.dtype, var.shape}});
    }
  }
  const Program::Weights weights = source.Read(declared);
  return InFile(path, [&] { return TranslateLegacy(desc, weights, options.shapes); });
}

Program ReadJson(const fs::path& path, std::string_view bytes, const WeightSource& source, const LoadOptions& options) {
  const PirDocument document = InFile(path, [&] { return PirDocument::Parse(bytes); });
  const Program::Weights weights = source.Read(InFile(path, [&] { return StoredWeightsOf(document); }));
  return InFile(path, [&] { return ReadPir(document, weights, options.shapes); });
}

Program ReadText(const fs::path& path, std::string_view bytes, const WeightSource& source, const LoadOptions& options) {
  const auto load_weights = [&](Program& program) {
    DeclaredWeights declared;
    for (const Operation* weight : program.Find("builtin.parameter")) {
      const Type& type = weight->result()->type();
      Ints& sizes = (declared[NameOf(*weight)] = {type.dtype}).shape;
      for (Dim dim : type.shape) sizes.push_back(dim.is_constant() ? dim.value() : -1);
    }
    program.weights() = source.Read(declared);
  };
  return InFile(path, [&] {
    Program program = ParseProgram(bytes, load_weights);
    SetInputShapes(program, options.shapes);
    return program;
  });
}

// Nothing if the declared sizes do not work, which may be why the caller gave others.
std::optional<Program> AsDeclared(const MappedFile& file) {
  try {
    return LoadProgram(file, {.weights = LoadOptions::Weights::kNone});
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Program LoadProgram(const fs::path& model, const LoadOptions& options) {
  return LoadProgram(MappedFile(LocateModel(model)), options);
}

Program LoadProgram(const MappedFile& file, const LoadOptions& options) {
  const fs::path& path = file.path();
  if (const std::optional<std::string> foreign = DescribeForeignFile(file.bytes()))
    Fail(Quoted(path.string()), " is ", *foreign);
  const WeightSource source(path, options);
  const auto read = LooksLikeTextProgram(file.bytes()) ? ReadText : LooksLikeJson(file.bytes()) ? ReadJson : ReadLegacy;
  Program program;
  try {
    program = read(path, file.bytes(), source, options);
  } catch (const Error&) {
    // The rule that a requested size breaks says more than the op that trips over it.
    if (const auto declared = options.shapes.empty() ? std::nullopt : AsDeclared(file)) {
      CheckRequestedSizes(*declared, options.shapes);
    }
    throw;
  }
  if (std::ranges::any_of(options.shapes, [](const ShapeRequest& request) { return !IsStatic(request.shape); })) {
    if (const std::optional<Program> declared = AsDeclared(file)) RequireDeclaredSizesFit(program, *declared);
  }
  program.origin().path = path.string();
  if (options.prune) options.prune(program);
  source.Finish(program);
  return program;
}

}  // namespace pirlift
