cmake_minimum_required(VERSION 3.29)
file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(headrace VERSION ${version} LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
add_compile_options(-O2 -g1 -Wall -Wextra -Werror -Wno-missing-field-initializers)

# For `./dev test --sanitize`. The value is what -fsanitize takes.
if(HEADRACE_SANITIZE)
  add_compile_options(-Og -Wno-error -Wno-tsan -D_GLIBCXX_ASSERTIONS -fsanitize=${HEADRACE_SANITIZE})
  add_link_options(-fsanitize=${HEADRACE_SANITIZE})
  string(APPEND CMAKE_EXE_LINKER_FLAGS " -no-pie")  # Else each start relocates 300 MB of UBSan's data.
endif()

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(GTest REQUIRED)
include(cmake/layer.cmake)

# Lowest first. A layer may include only those before it.
set(LAYERS base types storage sql kernel formats functions delta catalog plan state dataflow connectors warehouse incremental session pipeline features connect spark jobs server cli)
foreach(layer IN LISTS LAYERS)
  add_subdirectory(src/${layer})
endforeach()

# For `./dev fuzz`: the layers that read untrusted bytes check themselves, and tell what they reach.
if(HEADRACE_FUZZ)
  foreach(layer base types sql formats)
    target_compile_options(hr_${layer} PRIVATE -O1 -g1 -Wno-error -D_GLIBCXX_ASSERTIONS
      -fsanitize=address,undefined -fno-sanitize-recover=all -fsanitize-coverage=trace-pc)
    set_target_properties(hr_${layer} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
  endforeach()
  # Optimizing the two large layers would take longer than a run of the fuzzer.
  target_compile_options(hr_sql PRIVATE -O0)
  target_compile_options(hr_formats PRIVATE -O0)
  target_link_options(formats_test PRIVATE -fsanitize=address,undefined)
endif()

find_library(RDKAFKA_LIBRARY rdkafka REQUIRED)
add_executable(kafka_tool EXCLUDE_FROM_ALL bench/streams/kafka_tool.cc)
target_link_libraries(kafka_tool PRIVATE ${RDKAFKA_LIBRARY} pthread)
