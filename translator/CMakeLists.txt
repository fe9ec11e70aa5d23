find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET GLOBAL libzip)

find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)

pirlift_library(pirlift_translator FOLDERS files legacy pir targets weights
                LINK pirlift_ir absl::cleanup nlohmann_json::nlohmann_json simdjson::simdjson PkgConfig::libzip)
target_sources(pirlift_translator PRIVATE encode.cc finish_reading.cc load.cc save.cc)
pirlift_tables(pirlift_translator MappingTables MappingTable mappings)
pirlift_library(pirlift_converters COLD FOLDERS mappings LINK pirlift_translator)
