pirlift_library(pirlift_ir FOLDERS core shape LINK absl::flat_hash_map absl::strings Eigen3::Eigen pirlift_proto)
