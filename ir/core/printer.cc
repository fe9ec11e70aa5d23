#include "ir/core/printer.h"

#include <array>
#include <cctype>
#include <charconv>
#include <unordered_map>

#include "absl/strings/str_join.h"

namespace pirlift {
namespace {

// The shortest digits for the width that the attribute has, and never those of an integer.
std::string RealText(double real, AttrKind kind) {
  std::array<char, 32> digits{};
  const bool narrow = kind == AttrKind::kF32 || kind == AttrKind::kF32s;
  const std::string text =
      narrow ? std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), static_cast<float>(real)).ptr)
             : Text(real);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

std::string LiteralText(const Attribute& literal, AttrKind kind) {
  if (literal.Holds<double>()) return RealText(literal.AsReal(), kind);
  if (!literal.Holds<Reals>()) return literal.ToString();
  Strings items;
  for (double real : literal.AsReals()) items.push_back(RealText(real, kind));
  return Text(items);
}

bool IsProduced(const Value* value) { return value->type().kind != Type::Kind::kNone; }

class Printer {
 public:
  std::string Print(const Program& program) {
    out_ = Text(kTextMagic, ' ', kTextVersion, '\n');
    for (const std::string& rule : program.constraints().Rules()) out_ += Text("// requires ", rule, '\n');
    PrintOps(program.body(), "");
    return std::move(out_);
  }

 private:
  void PrintOps(const Block& block, const std::string& indent) {
    for (const Operation& op : block.ops()) {
      out_ += indent;
      const Strings types = PrintResults(op);
      out_ += Text(op.schema().FullName(), '(', absl::StrJoin(Operands(op) + PrintAttributes(op), ", "), ')');
      if (!types.empty()) out_ += Text(" : ", absl::StrJoin(types, ", "));
      if (const Location& from = op.location(); from.index >= 0 || !from.type.empty()) {
        out_ += Text(" from(", from.block, ", ", from.index, ", ", Quoted(from.type), ')');
      }
      for (int i = 0; i < op.region_count(); ++i) PrintRegion(op.region(i), indent);
      if (op.payload()) out_ += Text(" // ", Quoted(op.payload()->ToString()));
      out_ += '\n';
    }
  }

  void PrintRegion(const Block& region, const std::string& indent) {
    Strings args;
    for (const Value* arg : region.args()) args.push_back(Text(Define(arg), " : ", arg->type()));
    out_ += args.empty() ? " {\n" : Text(" { |", absl::StrJoin(args, ", "), "|\n");
    PrintOps(region, indent + "  ");
    out_ += indent + "}";
  }

  // Returns their types.
  Strings PrintResults(const Operation& op) {
    Strings slots;
    Strings types;
    for (size_t slot = 0; slot < op.result_slots().size(); ++slot) {
      Strings names;
      for (const Value* value : op.result_slots()[slot]) {
        names.push_back(IsProduced(value) ? Define(value) : "_");
        if (IsProduced(value)) types.push_back(value->type().ToString());
      }
      const std::string joined = absl::StrJoin(names, ", ");
      slots.push_back(op.schema().results[slot].list ? Text('[', joined, ']') : joined);
    }
    while (!slots.empty() && (slots.back() == "_" || slots.back() == "[]")) slots.pop_back();
    if (!slots.empty()) out_ += Text(absl::StrJoin(slots, ", "), " = ");
    return types;
  }

  Strings Operands(const Operation& op) const {
    Strings operands;
    for (size_t i = 0; i < op.args().size(); ++i) {
      const Slot& param = op.schema().params[i];
      Strings names;
      for (const Value* value : op.args()[i].values)
        names.push_back(labels_.contains(value) ? labels_.at(value) : "%?");
      if (names.empty()) continue;
      const bool bracketed = param.list || names.size() > 1;
      operands.push_back(Text(param.name, '=', bracketed ? Text('[', absl::StrJoin(names, ", "), ']') : names[0]));
    }
    return operands;
  }

  const std::string& Define(const Value* value) {
    const std::string& name = value->name();
    const int64_t earlier = times_used_[name]++;
    if (name.empty()) return labels_[value] = Text('%', earlier);
    const bool plain =
        std::all_of(name.begin(), name.end(), IsNameLetter) && std::isdigit(static_cast<unsigned char>(name[0])) == 0;
    return labels_[value] = Text('%', plain ? name : Quoted(name), earlier == 0 ? "" : Text('#', earlier));
  }

  std::string out_;
  std::unordered_map<const Value*, std::string> labels_;
  std::unordered_map<std::string, int64_t> times_used_;
};

}  // namespace

std::string PrintProgram(const Program& program) { return Printer().Print(program); }

Strings PrintAttributes(const Operation& op) {
  Strings attributes;
  for (size_t i = 0; i < op.args().size(); ++i) {
    const Slot& param = op.schema().params[i];
    const Attribute& literal = op.args()[i].literal;
    if (!literal.defined()) continue;
    // Compared as text, which tells -0.0 from 0.0.
    const std::string text = LiteralText(literal, param.kind);
    if (text != LiteralText(param.fallback, param.kind)) attributes.push_back(Text(param.name, '=', text));
  }
  return attributes;
}

bool IsNameLetter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '.' || letter == '@';
}

}  // namespace pirlift
