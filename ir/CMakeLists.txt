pirlift_library(pirlift_ir FOLDERS core shape LINK absl::flat_hash_map absl::strings Eigen3::Eigen pirlift_proto)
pirlift_tables(pirlift_ir OpTables OpTable ops)
pirlift_library(pirlift_ops COLD FOLDERS ops passes LINK pirlift_ir)
