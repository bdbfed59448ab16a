headrace_layer(storage USES base)

# The vendors' SDKs come with Arrow, in the Connect server's prefix. They take long to load, so each
# is in a module that is opened on first use.
function(headrace_store_module name)
  add_library(headrace-${name} MODULE module/${name}.cc)
  set_target_properties(headrace-${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
  target_compile_options(headrace-${name} PRIVATE ${cold_options})
  target_include_directories(headrace-${name} PRIVATE ${CMAKE_SOURCE_DIR}/src)
  target_include_directories(headrace-${name} SYSTEM PRIVATE ${CONNECT_PREFIX}/include)
  target_link_options(headrace-${name} PRIVATE -L${CONNECT_PREFIX}/lib LINKER:-rpath,${CONNECT_PREFIX}/lib)
  target_link_libraries(headrace-${name} PRIVATE ${ARGN})
  add_dependencies(hr_storage headrace-${name})
endfunction()
headrace_store_module(aws aws-cpp-sdk-s3 aws-cpp-sdk-sqs aws-cpp-sdk-sts aws-cpp-sdk-core aws-crt-cpp)
target_sources(headrace-aws PRIVATE module/aws_signer.cc module/google_client.cc)
headrace_store_module(azure azure-storage-blobs azure-storage-common azure-identity azure-core)
