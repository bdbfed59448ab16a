find_package(yaml-cpp REQUIRED)
headrace_layer(pipeline COLD USES session LIBRARIES yaml-cpp::yaml-cpp)
