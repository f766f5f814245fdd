file(GLOB schemas CONFIGURE_DEPENDS *.capnp)
set(CAPNPC_SRC_PREFIX ${PROJECT_SOURCE_DIR})
set(CAPNPC_OUTPUT_DIR ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${CAPNPC_OUTPUT_DIR})
capnp_generate_cpp(sources headers ${schemas})

set(parquet_types ${CAPNPC_OUTPUT_DIR}/schema/parquet_types)
add_custom_command(OUTPUT ${parquet_types}.cpp ${parquet_types}.h
  COMMAND ${THRIFT_COMPILER} --gen cpp:moveable_types,no_default_operators,no_ostream_operators
          -out ${CAPNPC_OUTPUT_DIR}/schema ${CMAKE_CURRENT_SOURCE_DIR}/parquet.thrift
  DEPENDS parquet.thrift)
set_source_files_properties(${parquet_types}.cpp PROPERTIES COMPILE_OPTIONS -O1)

add_library(volley_schema STATIC ${sources} ${parquet_types}.cpp)
target_include_directories(volley_schema SYSTEM PUBLIC ${CAPNPC_OUTPUT_DIR})
target_compile_options(volley_schema PUBLIC "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/clang_compatibility.hpp")
target_link_libraries(volley_schema PUBLIC CapnProto::capnp PRIVATE ${THRIFT_LIBRARY})
