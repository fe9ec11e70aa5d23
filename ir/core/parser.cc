#include "ir/core/parser.h"

#include <cctype>
#include <unordered_map>

#include "ir/core/builder.h"
#include "ir/core/byte_order_mark.h"
#include "ir/core/limits.h"
#include "ir/core/printer.h"
#include "ir/core/scanner.h"
#include "ir/core/verifier.h"
#include "ir/shape/regions.h"

namespace pirlift {
namespace {

// How the text refers to a value. An empty `key` is "_", a result that is not produced.
struct Label {
  std::string key;
  std::string name;
};
using LabelsBySlot = List<List<Label>>;

// Nearly every op has a "(name=", so counting those refuses too long a text before any of it is built.
int64_t CountCalls(std::string_view text) {
  int64_t calls = 0;
  for (auto at = text.begin(); (at = std::find(at, text.end(), '(')) != text.end();) {
    at = std::find_if_not(at + 1, text.end(), IsNameLetter);
    if (at != text.end() && *at == '=') ++calls;
  }
  return calls;
}

class Parser {
 public:
  Parser(std::string_view text, Program& program) : in_(text), program_(program), builder_(program) {}

  void Parse() {
    try {
      in_.Expect(kTextMagic);
      const int64_t version = in_.Literal().AsInt();
      Require(version == kTextVersion, "this is version ", version, " of the text IR, and this pirlift reads version ",
              kTextVersion);
      program_.origin() = {.format = "text", .version = version};
      while (!in_.AtEnd()) ParseOp(program_.body(), 0);
    } catch (const Error& error) {
      throw error.At(Text("line ", in_.line()));
    }
  }

 private:
  void ParseOp(Block& block, int depth) {
    RequireOpCount(++ops_);
    const LabelsBySlot labels = ParseResultLabels();
    OpDraft draft = ParseCall();
    List<Type> types;
    if (in_.Take(":")) Separated([&] { types.push_back(in_.ReadType()); });
    builder_.set_location(ParseLocation());
    builder_.MoveTo(block);
    Operation& op = builder_.Insert(std::move(draft));
    for (int i = 0; i < op.region_count(); ++i) ParseRegion(op.region(i), depth + 1);
    DefineResults(op, labels, types);
  }

  LabelsBySlot ParseResultLabels() {
    LabelsBySlot slots;
    if (!in_.Sees("%") && !in_.Sees("[") && !in_.Sees("_")) return slots;
    Separated([&] {
      List<Label>& slot = slots.emplace_back();
      const auto label = [&] { slot.push_back(in_.Take("_") ? Label() : ParseLabel()); };
      if (!in_.Take("[")) return label();
      if (!in_.Sees("]")) Separated(label);
      in_.Expect("]");
    });
    in_.Expect("=");
    return slots;
  }

  Label ParseLabel() {
    in_.Expect("%");
    const bool quoted = in_.Sees("\"");
    const std::string name = quoted ? in_.String() : std::string(in_.Word());
    const bool numbered = !quoted && std::isdigit(static_cast<unsigned char>(name[0])) != 0;
    const std::string repeat = in_.Take("#") ? Text('#', in_.Word()) : "";
    return {Text('%', numbered ? name : Quoted(name), repeat), numbered ? "" : name};
  }

  OpDraft ParseCall() {
    const std::string_view name = in_.Word();
    if (FindSchema(name) == nullptr) {
      Strings known;
      for (const OpSchema* schema : AllSchemas()) known.push_back(schema->FullName());
      Fail("there is no op ", Quoted(name), Suggestion(name, known));
    }
    OpDraft draft(name);
    in_.Expect("(");
    if (in_.Take(")")) return draft;
    Separated([&] {
      const std::string_view param = in_.Word();
      Require(draft[param].empty(), param, " is given twice");
      in_.Expect("=");
      draft[param] = ParseArgument();
    });
    in_.Expect(")");
    return draft;
  }

  Argument ParseArgument() {
    if (in_.Sees("%")) return ParseUse();
    if (!in_.Take("[")) return in_.Literal();
    if (!in_.Sees("%")) return in_.RestOfList();
    Values values;
    Separated([&] { values.push_back(ParseUse()); });
    in_.Expect("]");
    return values;
  }

  Value* ParseUse() {
    const Label label = ParseLabel();
    const auto found = visible_.find(label.key);
    Require(found != visible_.end(), label.key, " is not defined here");
    return found->second;
  }

  Location ParseLocation() {
    if (!in_.Take("from(")) return {};
    Location location;
    for (int* number : {&location.block, &location.index}) {
      *number = static_cast<int>(in_.Literal().AsInt());
      in_.Expect(",");
    }
    location.type = in_.String();
    in_.Expect(")");
    return location;
  }

  void ParseRegion(Block& region, int depth) {
    if (depth > kMaxNesting) Exhausted("control flow is nested more than ", kMaxNesting, " deep");
    const size_t outer_count = defined_.size();
    in_.Expect("{");
    if (in_.Take("|")) {
      Separated([&] {
        const Label label = ParseLabel();
        in_.Expect(":");
        Define(label, region.AddArg(in_.ReadType()));
      });
      in_.Expect("|");
    }
    while (!in_.Take("}")) ParseOp(region, depth);
    for (; defined_.size() > outer_count; defined_.pop_back()) visible_.erase(defined_.back());
  }

  void DefineResults(Operation& op, LabelsBySlot labels, const List<Type>& written) {
    const std::vector<Slot>& slots = op.schema().results;
    Require(labels.size() <= slots.size(), op.name(), " has ", slots.size(), " results, not ", labels.size());
    const bool inferred = op.schema().rule != nullptr || op.region_count() > 0;
    int64_t used = 0;
    for (int slot = 0; slot < slots.size(); ++slot) {
      if (slot == labels.size()) labels.emplace_back(slots[slot].list ? 0 : 1);
      Require(slots[slot].list || labels[slot].size() == 1, op.name(), "'s ", slots[slot].name, " is one value");
      std::vector<Type> types;
      for (const Label& label : labels[slot]) {
        Require(label.key.empty() || (inferred && written.empty()) || used < written.count(), label.key,
                " has no type");
        types.push_back(label.key.empty() ? Type() : written.empty() ? UnstatedType() : written[used++]);
      }
      op.SetResultTypes(slot, std::move(types));
      for (int64_t i = 0; i < labels[slot].count(); ++i) Define(labels[slot][i], op.result_slots()[slot][i]);
    }
    Require(used == written.count(), op.name(), " has more types than results");
  }

  void Define(const Label& label, Value* value) {
    if (label.key.empty()) return;
    Require(visible_.emplace(label.key, value).second, label.key, " is defined twice");
    defined_.push_back(label.key);
    value->set_name(label.name);
  }

  void Separated(const std::function<void()>& item) {
    do {
      item();
    } while (in_.Take(","));
  }

  Scanner in_;
  int64_t ops_ = 0;
  Program& program_;
  Builder builder_;
  std::unordered_map<std::string, Value*> visible_;
  Strings defined_;  // the keys of `visible_`, in order
};

}  // namespace

bool LooksLikeTextProgram(std::string_view bytes) {
  Scanner in(WithoutByteOrderMark(bytes));
  return in.Sees(kTextMagic) && in.Word() == kTextMagic;
}

Program ParseProgram(std::string_view text, const std::function<void(Program&)>& load_weights) {
  RequireOpCount(CountCalls(text));
  Program program;
  Parser(WithoutByteOrderMark(text), program).Parse();
  VerifyStructure(program);
  if (load_weights) load_weights(program);
  for (const Operation* op : program.Find("builtin.parameter")) {
    VerifyWeight(program, *op);
    if (const Tensor* constant = program.ConstantOf(op->result())) op->result()->set_type(Type::OfConstant(*constant));
  }
  InferAndCompareTypes(program);
  return program;
}

}  // namespace pirlift
