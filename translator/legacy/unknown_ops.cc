#include "translator/legacy/unknown_ops.h"

#include <algorithm>
#include <vector>

namespace pirlift {
namespace {

struct Category {
  std::string_view reason;
  std::vector<std::string_view> types;  // a "*" at either end stands for any text
};

bool Matches(std::string_view type, std::string_view pattern) {
  if (pattern.starts_with('*')) return type.ends_with(pattern.substr(1));
  return pattern.ends_with('*') ? type.starts_with(pattern.substr(0, pattern.size() - 1)) : type == pattern;
}

}  // namespace

std::string_view WhyOpCannotRun(std::string_view type) {
  static const Category kCategories[] = {
      {"it is a collective op, which needs the other processes of a distributed job",
       {"c_*",
        "nccl*",
        "gen_nccl_id",
        "gen_bkcl_id",
        "allreduce",
        "all_reduce",
        "all_gather",
        "all_to_all",
        "alltoall",
        "broadcast",
        "barrier",
        "reduce",
        "reduce_scatter",
        "mp_allreduce_sum",
        "send_v2",
        "recv_v2",
        "p_send*",
        "p_recv*",
        "partial_send",
        "partial_recv",
        "partial_allgather",
        "global_gather",
        "global_scatter",
        "dgc*",
        "distributed_fused_lamb*",
        "sync_batch_norm*"}},
      {"it exchanges data with a parameter server, and pirlift runs in one process",
       {"send*", "recv*", "*listen_and_serv", "fetch_barrier", "prefetch", "checkpoint_notify", "distributed_*",
        "pull_*", "push_*", "lookup_sparse_table*", "split_ids", "merge_ids", "split_byref", "split_selected_rows",
        "ref_by_trainer_id", "fake_init"}},
      {"it takes data from a reader that the training script fills; cut the program at the reader's outputs and feed "
       "those",
       {"read", "*_reader", "open_files", "create_random_data_generator", "queue_generator", "enqueue", "dequeue"}},
      {"it reads or writes a file that the program names, and pirlift touches only the files that it is given",
       {"save", "save_combine", "load", "load_combine", "read_file"}},
      {"it calls Python code, which the file does not hold", {"py_func", "py_layer", "pylayer"}},
      {"pirlift does not have this gradient op", {"*_grad"}},
  };
  for (const Category& category : kCategories) {
    if (std::ranges::any_of(category.types, [&](std::string_view pattern) { return Matches(type, pattern); })) {
      return category.reason;
    }
  }
  return "pirlift does not know this op; if it is a custom op, register it through the C++ API";
}

}  // namespace pirlift
