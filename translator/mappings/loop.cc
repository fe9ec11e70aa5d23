#include "translator/legacy/legacy_op.h"
#include "translator/legacy/sub_block.h"
#include "translator/mappings/support/region_op.h"

namespace pirlift {
namespace {

// What a variable must start as for the body to keep its type. Python gives many no value before the loop, and starts
// sums and counters as plain numbers.
Term FitFirst(Builder& builder, Term first, Term next) {
  const Type& type = next.type();
  if (!first || (IsUnset(first) && !IsUnset(next))) return StandIn(builder, type);
  if (!type.is_tensor() || !first.type().is_tensor() || !first.type().size().Is(1)) return first;
  first = builder.Wrap(first.value());
  if (first.type().contents && type.dtype != DType::kBool && (IsInteger(first.dtype()) || IsFloat(type.dtype))) {
    first = Cast(first, type.dtype);
  }
  return first.rank() == type.rank() ? first : Reshape(first, Ints(type.rank(), 1));
}

class WhileLoop {
 public:
  explicit WhileLoop(LegacyOp& op)
      : translator_(op.translator()),
        builder_(op.builder()),
        block_(translator_, op.desc()),
        condition_(op.In("Condition")),
        condition_name_(op.desc().Input("Condition")[0]) {
    for (std::string_view name : block_.written()) first_[name] = translator_.Peek(name);
  }

  void Translate() {
    constexpr int kMaxAttempts = 4;
    for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
      if (TryToTranslate()) return;
    }
    Unsupported("the rank or element type of a variable changes from trip to trip");
  }

 private:
  // False if the body has read a variable whose type turned out to be another.
  bool TryToTranslate() {
    RegionOp loop(builder_, OpDraft("while", {condition_}));
    Block& body = loop->region(0);
    SubBlock::Variables given;
    std::vector<std::string_view> carried;
    for (const auto& [name, first] : first_) {
      if (IsUnset(first)) continue;
      given[name] = AddCarried(builder_, body, first);
      if (first.type().is_array()) ExpectItems(name, *given[name].value());
      carried.push_back(name);
    }
    SubBlock::Variables last = block_.Translate(body, given);

    bool consistent = true;
    Builder before = loop.Before();
    for (auto& [name, first] : first_) {
      if (!last[name]) continue;
      // Reading a variable that nothing had written has made it an input.
      const Term fitted = FitFirst(before, first ? first : translator_.Peek(name), last[name]);
      if ((!first || fitted.value() != first.value()) && block_.Reads(name)) consistent = false;
      first = builder_.Wrap(fitted.value());
      if (given.contains(name)) continue;
      AddCarried(builder_, body, first);
      carried.push_back(name);
    }
    if (!consistent) return false;

    Terms inputs;
    Values yielded = {(last[condition_name_] ? last[condition_name_] : condition_).value()};
    for (std::string_view name : carried) {
      inputs.push_back(first_[name]);
      yielded.push_back((last[name] ? last[name] : given[name]).value());
    }
    loop->SetArg("inputs", inputs);
    const Terms results = loop.Finish({yielded});
    for (int64_t i = 0; i < results.count(); ++i) translator_.Write(carried[i], results[i]);
    return true;
  }

  // Only the file can tell the rank of what later trips will read from an array that starts empty.
  void ExpectItems(std::string_view name, Value& array) {
    Type type = translator_.DeclaredType(name);
    if (!array.type().length.Is(0) || !type.is_array()) return;
    type.length = 0;
    array.set_type(std::move(type));
  }

  Translator& translator_;
  Builder& builder_;
  SubBlock block_;
  Term condition_;
  std::string_view condition_name_;
  SubBlock::Variables first_;
};

void ConvertWhile(LegacyOp& op) {
  WhileLoop(op).Translate();
  op.Keep("Out");
}

Term StepOf(Term sequence, Term index) { return Squeeze(sequence.Op("gather", {index, 0}), {0}); }

void ConvertRecurrent(LegacyOp& op) {
  Builder& b = op.builder();
  const SubBlock block(op.translator(), op.desc());
  const Strings& output_names = op.desc().Output("outputs");
  for (std::string_view name : block.written()) {
    if (!output_names.Contains(std::string(name)))
      Unsupported("its step writes ", Quoted(name), ", which is outside it");
  }
  const Terms inputs = op.Ins("inputs");
  const Strings ex_states = op.Attr("ex_states").AsStrings();
  const Strings states = op.Attr("states").AsStrings();
  const bool reverse = op.Bool("reverse");
  const Term steps = Slice(ShapeOf(inputs[0]), 0, 0, 1);

  // The loop carries the count of steps done, the states, and an array for each output.
  Terms first = Terms{IntVector(b, {0})} + op.Ins("initial_states");
  Require(first.size() == states.size() + 1 && ex_states.size() == states.size(),
          "it needs one initial state for each state");
  RegionOp loop(b, OpDraft("while", {first[0] < steps}));
  Builder inside = loop.Inside(0);
  const Term done = AddCarried(inside, loop->region(0), first[0]);
  const Term index = reverse ? inside.Wrap(steps.value()) - done - 1 : done;
  SubBlock::Variables given;
  for (int64_t i = 0; i < inputs.count(); ++i)
    given[op.desc().Input("inputs")[i]] = StepOf(inside.Wrap(inputs[i].value()), index);
  for (int64_t i = 0; i < states.count(); ++i) given[ex_states[i]] = AddCarried(inside, loop->region(0), first[i + 1]);
  SubBlock::Variables last = block.Translate(loop->region(0), given);

  const Term count = done + 1;
  Values yielded = {(count < steps).value(), count.value()};
  for (const std::string& state : states) yielded.push_back(last[state].value());
  for (const std::string& name : output_names) {
    first.push_back(b.Wrap(loop.Before().Op("create_array", {last[name].dtype()}).value()));
    const Term array = AddCarried(inside, loop->region(0), first.back());
    yielded.push_back(array.Op("array_write", {last[name], array.Op("array_length")}).value());
  }
  loop->SetArg("inputs", first);
  Terms outputs;
  for (Term array : loop.Finish({yielded}).Slice(states.count() + 1)) {
    const Term stacked = array.Op("array_to_tensor", {0, true});
    outputs.push_back(reverse ? stacked.Op("flip", {Ints{0}}) : stacked);
  }
  op.Bind("outputs", outputs);
}

const ConverterTable kConverters = {{"recurrent", ConvertRecurrent}, {"while", ConvertWhile}};

}  // namespace
}  // namespace pirlift
