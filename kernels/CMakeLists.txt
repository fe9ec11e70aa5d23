pirlift_library(pirlift_executor FOLDERS executor LINK pirlift_ir Threads::Threads)
if(PIRLIFT_SANITIZE MATCHES address)
  set_source_files_properties(executor/arena.cc PROPERTIES COMPILE_DEFINITIONS PIRLIFT_SANITIZED SKIP_PRECOMPILE_HEADERS ON)
endif()

# Highway's headers only: see cpu/simd/target.h.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
pirlift_library(pirlift_dense FOLDERS cpu/simd cpu/dense LINK pirlift_executor)
target_include_directories(pirlift_dense SYSTEM PUBLIC ${HIGHWAY_INCLUDE_DIR})

pirlift_library(pirlift_reference FOLDERS reference LINK pirlift_executor)
# Plain loops become vector code only with these: -O2 skips those of unknown length, and those that choose between reals.
target_compile_options(pirlift_reference PRIVATE -ftree-vectorize -fno-trapping-math)
pirlift_library(pirlift_cpu FOLDERS cpu/passes cpu/ops LINK pirlift_executor pirlift_dense)

# OpenCL and CUDA are loaded at run time. The host only records launches, so none of this is hot.
find_path(OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)
pirlift_library(pirlift_xpu COLD FOLDERS xpu LINK pirlift_cpu pirlift_reference ${CMAKE_DL_LIBS})
target_include_directories(pirlift_xpu SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
file(GLOB xpu_sources CONFIGURE_DEPENDS xpu/source/*.cl)
pirlift_embed(pirlift_xpu XpuSources ${xpu_sources})

# Optimising instrumented kernels takes minutes a file, and the sanitizers are given only small tensors.
if(PIRLIFT_SANITIZE MATCHES address)
  foreach(library dense reference cpu xpu)
    target_compile_options(pirlift_${library} PRIVATE -O0)
  endforeach()
endif()
