pirlift_library(pirlift_ir FOLDERS core shape LINK absl::flat_hash_map absl::strings Eigen3::Eigen pirlift_proto)
pirlift_tables(pirlift_ir OpTables OpTable ops)
pirlift_library(pirlift_ops COLD FOLDERS ops passes LINK pirlift_ir)
# The loops that convert elements are the cast kernel, so they are vectorised as the other kernels are.
set_source_files_properties(core/dtype.cc PROPERTIES COMPILE_OPTIONS "-ftree-vectorize;-fno-trapping-math")
