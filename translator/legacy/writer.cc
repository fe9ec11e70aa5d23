#include "translator/legacy/writer.h"

#include "translator/legacy/op_writer.h"

namespace pirlift {
namespace {

AttrDesc Flag(const std::string& name) { return {name, AttrKind::kBool, true}; }
AttrDesc Number(const std::string& name, int64_t value) { return {name, AttrKind::kI32, value}; }
AttrDesc SubBlock(int index) { return {.name = "sub_block", .value = index, .is_block = true}; }

class Writer {
 public:
  explicit Writer(LegalProgram& legal) : legal_(legal), out_(legal.program) {}

  const ProgramDesc& WriteProgram() {
    int64_t column = 0;
    for (const Operation* input : legal_.program.inputs()) {
      out_.Add(
          {"feed", {{"X", {Holder(0)}}}, {{"Out", {out_.VariableOf(input->result())}}}, {Number("col", column++)}});
    }
    WriteOps(legal_.program.body());
    const std::vector<Operation*> outputs = legal_.program.outputs();
    for (const Operation* output : outputs) {
      out_.Declare(NameOf(*output), output->operand("x")->type());
      out_.Assign(out_.VariableOf(output->operand("x")), NameOf(*output));
    }
    column = 0;
    for (const Operation* output : outputs) {
      out_.Add({"fetch", {{"X", {NameOf(*output)}}}, {{"Out", {Holder(1)}}}, {Number("col", column++)}});
    }
    return out_.desc();
  }

 private:
  // Of the inputs, or of the outputs.
  std::string Holder(int index) const { return out_.desc().blocks[0].vars[index].name; }

  void WriteOps(const Block& block) {
    for (const Operation& op : block.ops()) {
      try {
        WriteOp(op);
      } catch (const Error& error) {
        legal_.Block(op, error.what());
      }
    }
  }

  void WriteOp(const Operation& op) {
    if (op.Is("data") || op.Is("fetch") || op.Is("cf.yield") || op.Is("builtin.opaque")) return;
    if (op.Is("builtin.parameter")) {
      weights_.insert(out_.VariableOf(op.result()));
    } else if (op.Is("builtin.set_parameter")) {
      if (!weights_.contains(NameOf(op))) Unsupported("it sets a weight that no weights file would hold");
      out_.Assign(out_.VariableOf(op.operand("x")), NameOf(op));
    } else if (op.Is("if")) {
      WriteIf(op);
    } else if (op.Is("while")) {
      WriteWhile(op);
    } else {
      OpWriter(out_, op).Write();
    }
  }

  // Returns the variables that hold what it yields.
  Strings WriteBranch(const Operation& op, int region, const std::string& condition) {
    const Values& yielded = op.region(region).yielded();
    Strings results;
    for (const Value* value : yielded) results.push_back(out_.NewVariable("branch.tmp", value->type()));
    out_.BeginBlock();
    WriteOps(op.region(region));
    for (int64_t i = 0; i < yielded.count(); ++i) out_.Assign(out_.VariableOf(yielded[i]), results[i]);
    const int block = out_.EndBlock();
    const auto [read, written] = out_.OuterVariablesOf(block);
    out_.Add({"conditional_block",
              {{"Cond", {condition}}, {"Input", read}},
              {{"Out", written}, {"Scope", {out_.NewScopes()}}},
              {SubBlock(block), Flag("is_scalar_condition")}});
    return results;
  }

  // As Paddle 2 exports it: a block for each branch, and a choice for each result.
  void WriteIf(const Operation& op) {
    const Type& type = op.operand("cond")->type();
    const std::string condition = out_.VariableOf(op.operand("cond"));
    const Strings if_true = WriteBranch(op, 0, condition);
    const std::string opposite = out_.NewVariable("logical_not.tmp", type);
    out_.Add({"logical_not", {{"X", {condition}}}, {{"Out", {opposite}}}});
    const Strings if_false = WriteBranch(op, 1, opposite);
    const std::string mask = out_.Cast(condition, type, DType::kI32);
    const Strings results = out_.VariablesOf(op.results());
    for (int64_t i = 0; i < results.count(); ++i) {
      out_.Add({"select_input", {{"Mask", {mask}}, {"X", {if_false[i], if_true[i]}}}, {{"Out", {results[i]}}}});
    }
  }

  // The condition and each carried value have a variable, which the body assigns at its end.
  void WriteWhile(const Operation& op) {
    const Block& body = op.region(0);
    const Values initial = op.operands();
    Strings carried = {out_.NewVariable("condition", initial[0]->type())};
    for (const Value* arg : body.args()) carried.push_back(out_.VariableOf(arg));
    for (int64_t i = 0; i < carried.count(); ++i) out_.Assign(out_.VariableOf(initial[i]), carried[i]);

    out_.BeginBlock();
    WriteOps(body);
    Strings next = out_.VariablesOf(body.yielded());
    for (int64_t i = 0; i < next.count(); ++i) {
      if (next[i] == carried[i] || !carried.Contains(next[i])) continue;
      // Another carried variable, which may be assigned first.
      const std::string copy = out_.NewVariable("assign.tmp", body.yielded()[i]->type());
      out_.Assign(std::exchange(next[i], copy), copy);
    }
    for (int64_t i = 0; i < next.count(); ++i) out_.Assign(next[i], carried[i]);
    const int block = out_.EndBlock();

    auto [read, written] = out_.OuterVariablesOf(block);
    for (const std::string& variable : written) {
      if (!read.Contains(variable) && variable != carried[0]) read.push_back(variable);
    }
    out_.Add({"while",
              {{"Condition", {carried[0]}}, {"X", read}},
              {{"Out", written}, {"StepScopes", {out_.NewScopes()}}},
              {SubBlock(block), Flag("is_test")}});
    const Values results = op.results();
    for (int64_t i = 0; i < results.count(); ++i) out_.Alias(results[i], carried[i + 1]);
  }

  LegalProgram& legal_;
  DescBuilder out_;
  std::unordered_set<std::string> weights_;
};

}  // namespace

std::string WriteLegacy(LegalProgram& legal) {
  Writer writer(legal);
  const ProgramDesc& desc = writer.WriteProgram();
  return legal.blockers.empty() ? desc.Serialize() : "";
}

}  // namespace pirlift
