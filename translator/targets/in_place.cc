#include "translator/targets/in_place.h"

namespace pirlift {
namespace {

struct Pair {
  std::string_view op;
  std::string_view result;
  std::string_view param;
};

// The pairs whose names do not give them away.
constexpr Pair kIrregularPairs[] = {
    {"adadelta", "moment_out", "avg_squared_grad"},
    {"adadelta", "inf_norm_out", "avg_squared_update"},
    {"dequantize_linear", "out_scale", "scale"},
    {"quantize_linear", "out_scale", "scale"},
    {"random_routing", "out", "topk_idx"},
    {"update_loss_scaling", "out", "x"},
    {"update_loss_scaling", "loss_scaling", "prev_loss_scaling"},
    {"where", "out", "x"},
};

std::string ParamOverwrittenBy(std::string_view op, const std::string& result) {
  for (const Pair& pair : kIrregularPairs) {
    if (pair.op == op && pair.result == result) return std::string(pair.param);
  }
  if (result.starts_with("out_")) return "in_" + result.substr(4);
  return result.ends_with("_out") || result.ends_with("_outs") ? result.substr(0, result.rfind('_')) : "";
}

}  // namespace

std::string_view PureName(std::string_view op_name) {
  return op_name.ends_with('_') ? op_name.substr(0, op_name.size() - 1) : op_name;
}

std::vector<Overwrite> OverwritesOf(const OpSchema& schema) {
  std::vector<Overwrite> overwrites;
  // These have an in-place name and overwrite nothing.
  if (schema.name == "add_n" || schema.name == "rnn") return overwrites;
  for (int result = 0; result < schema.results.size(); ++result) {
    const int param = schema.FindParam(ParamOverwrittenBy(PureName(schema.name), schema.results[result].name));
    if (param >= 0) overwrites.push_back({result, param});
  }
  if (overwrites.empty() && !schema.results.empty() && !schema.params.empty()) overwrites.push_back({0, 0});
  return overwrites;
}

bool IsAlwaysInPlace(const OpSchema& schema) {
  static const Strings names = {"adadelta",
                                "adagrad",
                                "adam",
                                "adamax",
                                "adamw",
                                "array_write",
                                "asgd",
                                "average_accumulates",
                                "batch_norm",
                                "check_finite_and_unscale",
                                "exponential",
                                "fused_adam",
                                "lamb",
                                "lars_momentum",
                                "merged_adam",
                                "merged_momentum",
                                "momentum",
                                "nadam",
                                "radam",
                                "rmsprop",
                                "rprop",
                                "sgd",
                                "sync_batch_norm",
                                "update_loss_scaling"};
  return names.Contains(std::string(PureName(schema.name)));
}

bool KeepsStatistics(std::string_view op_name, const std::function<bool(std::string_view)>& flag) {
  return PureName(op_name).ends_with("batch_norm") &&
         (flag("use_global_stats") || (flag("is_test") && !flag("trainable_statistics")));
}

}  // namespace pirlift
