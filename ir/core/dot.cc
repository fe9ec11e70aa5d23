#include "ir/core/dot.h"

#include <unordered_map>

#include "absl/strings/str_replace.h"
#include "ir/core/printer.h"

namespace pirlift {
namespace {

// A DOT string that shows `lines` as they are. They hold no control characters: names in them have been Quoted.
std::string Label(const Strings& lines) {
  constexpr size_t kWidest = 100;
  std::string label;
  for (const std::string& line : lines) {
    size_t end = std::min(line.size(), kWidest);
    while (end < line.size() && (line[end] & 0xC0) == 0x80) ++end;  // to the end of a UTF-8 letter
    const std::string shown = line.substr(0, end) + (end < line.size() ? "..." : "");
    label +=
        Text(label.empty() ? "" : "\\n", absl::StrReplaceAll(shown, {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}}));
  }
  return Text("label=\"", label, '"');
}

bool IsWeight(const Value* value) { return value->producer() != nullptr && value->producer()->Is("builtin.parameter"); }

Strings OpLines(const Operation& op) {
  if (op.Is("data") || op.Is("fetch")) return {Quoted(NameOf(op))};
  Strings lines = Strings{op.schema().FullName()} + PrintAttributes(op);
  for (size_t i = 0; i < op.args().size(); ++i) {
    for (const Value* value : op.args()[i].values) {
      if (!IsWeight(value)) continue;
      lines.push_back(Text(op.schema().params[i].name, ": ", Quoted(NameOf(*value->producer())), ' ', value->type()));
    }
  }
  return lines;
}

class DotPrinter {
 public:
  std::string Print(const Program& program) {
    PrintOps(program.body(), "  ");
    return Text("digraph model {\n  node [shape=box, fontname=\"Helvetica\"];\n  edge [fontname=\"Helvetica\"];\n",
                nodes_, edges_, "}\n");
  }

 private:
  // Returns the last node.
  int64_t PrintOps(const Block& block, const std::string& indent) {
    int64_t node = 0;
    for (const Operation& op : block.ops()) {
      if (op.Is("builtin.parameter")) continue;
      const char* style = op.Is("data") || op.Is("fetch") ? ", shape=ellipse"
                          : op.Is("builtin.opaque")       ? ", color=red"
                                                          : "";
      node = AddNode(Label(OpLines(op)) + style, op.results(), indent);
      for (const Value* value : op.operands()) {
        if (IsWeight(value)) continue;
        edges_ += Text("  n", sources_.at(value), " -> n", node, " [", Label({value->type().ToString()}), "];\n");
      }
      for (int i = 0; i < op.region_count(); ++i) PrintRegion(op, i, node, indent);
    }
    return node;
  }

  void PrintRegion(const Operation& op, int index, int64_t op_node, const std::string& indent) {
    const std::string inside = indent + "  ";
    const char* title = op.region_count() == 1 ? "body" : index == 0 ? "then" : "else";
    nodes_ += Text(indent, "subgraph cluster_", op_node, '_', index, " {\n", inside, Label({title}), ";\n");
    if (const Values& args = op.region(index).args(); !args.empty()) {
      const int64_t carried = AddNode(Label({"carried values"}) + ", shape=ellipse", args, inside);
      edges_ += Text("  n", op_node, " -> n", carried, " [style=dashed];\n");
    }
    const int64_t yield = PrintOps(op.region(index), inside);
    edges_ += Text("  n", yield, " -> n", op_node, " [style=dashed];\n");
    nodes_ += indent + "}\n";
  }

  int64_t AddNode(const std::string& attributes, const Values& given, const std::string& indent) {
    nodes_ += Text(indent, 'n', count_, " [", attributes, "];\n");
    for (const Value* value : given) sources_[value] = count_;
    return count_++;
  }

  std::string nodes_;
  std::string edges_;  // after all nodes, since an edge inside a cluster would pull both its ends in
  std::unordered_map<const Value*, int64_t> sources_;
  int64_t count_ = 0;
};

}  // namespace

std::string PrintDot(const Program& program) { return DotPrinter().Print(program); }

}  // namespace pirlift
