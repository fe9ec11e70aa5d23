#include "translator/legacy/desc_builder.h"

#include <set>

#include "translator/targets/file_values.h"

namespace pirlift {
namespace {

constexpr int64_t kPaddle262 = 2006002;

// The revisions that Paddle 2.6 stamps. A reader takes an op with none for one of an older meaning.
int RevisionOf(std::string_view type) {
  static const Strings first = {"affine_grid",
                                "auc",
                                "clip",
                                "collect_fpn_proposals",
                                "conv2d",
                                "conv3d",
                                "conv3d_transpose",
                                "cumsum",
                                "data_norm",
                                "depthwise_conv2d",
                                "depthwise_conv2d_transpose",
                                "elementwise_add",
                                "elementwise_div",
                                "elementwise_mul",
                                "elementwise_pow",
                                "elementwise_sub",
                                "equal",
                                "fake_channel_wise_quantize_abs_max",
                                "flip",
                                "gather",
                                "generate_proposals_v2",
                                "greater_equal",
                                "greater_than",
                                "grid_sampler",
                                "hard_shrink",
                                "instance_norm",
                                "lamb",
                                "leaky_relu",
                                "less_equal",
                                "less_than",
                                "linspace",
                                "lookup_table",
                                "lookup_table_v2",
                                "lstsq",
                                "matmul",
                                "matrix_nms",
                                "mish",
                                "momentum",
                                "not_equal",
                                "p_norm",
                                "pixel_shuffle",
                                "print",
                                "seed",
                                "softplus",
                                "trace",
                                "unique_consecutive",
                                "yolo_box"};
  static const Strings second = {
      "allclose",      "conv2d_transpose",   "distribute_fpn_proposals",     "fake_channel_wise_dequantize_max_abs",
      "fill_constant", "generate_proposals", "moving_average_abs_max_scale", "roi_pool",
      "roll"};
  if (type == "set_value") return 4;
  if (type == "roi_align") return 3;
  return second.Contains(std::string(type)) ? 2 : first.Contains(std::string(type)) ? 1 : 0;
}

}  // namespace

DescBuilder::DescBuilder(const Program& program) : desc_{{BlockDesc{}}, kPaddle262} {
  for (const Operation& op : program.body().ops()) {
    if (!op.Is("data") && !op.Is("builtin.parameter") && !op.Is("fetch")) continue;
    taken_.insert(NameOf(op));
    given_names_[op.Is("fetch") ? op.operand("x") : op.result()] = NameOf(op);
  }
  desc_.blocks[0].vars = {{.name = UnusedName("feed"), .kind = VarDesc::Kind::kFeedList, .persistable = true},
                          {.name = UnusedName("fetch"), .kind = VarDesc::Kind::kFetchList, .persistable = true}};
}

std::string DescBuilder::UnusedName(const std::string& hint) {
  std::string name = hint;
  while (!taken_.insert(name).second) name = Text(hint, '_', ++suffixes_[hint]);
  return name;
}

const std::string& DescBuilder::VariableOf(const Value* value) {
  const auto [entry, is_new] = variables_.try_emplace(value);
  if (!is_new) return entry->second;
  const Operation* producer = value->producer();
  if (const auto given = given_names_.find(value); given != given_names_.end()) {
    Declare(entry->second = given->second, value->type(), producer->Is("builtin.parameter"));
  } else {
    // Paddle gives a meaning to names with @ in them.
    const bool named = !value->name().empty() && !value->name().contains('@');
    entry->second =
        NewVariable(named ? value->name() : Text(producer == nullptr ? "" : producer->name(), ".tmp"), value->type());
  }
  return entry->second;
}

Strings DescBuilder::VariablesOf(const Values& values) {
  Strings names;
  for (const Value* value : values) names.push_back(VariableOf(value));
  return names;
}

std::string DescBuilder::NewVariable(const std::string& hint, const Type& type) {
  std::string name = UnusedName(hint);
  Declare(name, type);
  return name;
}

std::string DescBuilder::NewScopes() {
  return desc_.blocks[block_].vars.emplace_back(VarDesc{UnusedName("scopes"), VarDesc::Kind::kScopes}).name;
}

void DescBuilder::Declare(const std::string& name, const Type& type, bool persistable) {
  if (!declared_.insert(name).second) return;
  desc_.blocks[block_].vars.push_back({name, type.is_array() ? VarDesc::Kind::kArray : VarDesc::Kind::kTensor,
                                       DeclaredDType(type), DeclaredSizes(type), static_cast<int>(type.lod.count()),
                                       persistable});
}

void DescBuilder::Add(OpDesc op) {
  if (!desc_.op_versions.contains(op.type)) desc_.op_versions[op.type] = RevisionOf(op.type);
  desc_.blocks[block_].ops.push_back(std::move(op));
}

std::string DescBuilder::Cast(const std::string& variable, const Type& type, DType dtype) {
  if (type.dtype == dtype) return variable;
  std::string result = NewVariable("cast.tmp", {dtype, type.shape});
  Add({"cast",
       {{"X", {variable}}},
       {{"Out", {result}}},
       {{"in_dtype", AttrKind::kDType, type.dtype}, {"out_dtype", AttrKind::kDType, dtype}}});
  return result;
}

void DescBuilder::Assign(const std::string& from, const std::string& to) {
  if (from != to) Add({"assign", {{"X", {from}}}, {{"Out", {to}}}});
}

void DescBuilder::BeginBlock() {
  desc_.blocks.push_back({block_});
  block_ = static_cast<int>(desc_.blocks.size()) - 1;
}

int DescBuilder::EndBlock() { return std::exchange(block_, desc_.blocks[block_].parent); }

std::pair<Strings, Strings> DescBuilder::OuterVariablesOf(int block) const {
  std::set<std::string> read;
  std::set<std::string> written;
  for (const OpDesc& op : desc_.blocks[block].ops) {
    for (const SlotDesc& slot : op.inputs) read.insert(slot.variables.begin(), slot.variables.end());
    for (const AttrDesc& attr : op.attrs) read.insert(attr.variables.begin(), attr.variables.end());
    for (const SlotDesc& slot : op.outputs) written.insert(slot.variables.begin(), slot.variables.end());
    // It writes one item, and keeps the rest.
    if (op.type == "write_to_array") read.insert(op.Output("Out")[0]);
  }
  for (const VarDesc& var : desc_.blocks[block].vars) {
    read.erase(var.name);
    written.erase(var.name);
  }
  return {{read.begin(), read.end()}, {written.begin(), written.end()}};
}

}  // namespace pirlift
