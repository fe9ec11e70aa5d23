add_library(pirlift_proto STATIC)
foreach(name framework tables)
  set(schema ${CMAKE_CURRENT_SOURCE_DIR}/${name}.proto)
  add_custom_command(
    OUTPUT ${name}.pb.cc ${name}.pb.h DEPENDS ${schema}
    COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR} --cpp_out=${PROJECT_BINARY_DIR} ${schema})
  target_sources(pirlift_proto PRIVATE ${name}.pb.cc)
endforeach()
target_link_libraries(pirlift_proto PUBLIC protobuf::libprotobuf-lite)
target_compile_options(pirlift_proto PRIVATE -w)
