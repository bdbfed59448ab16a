find_package(CLI11 REQUIRED)
headrace_layer(cli COLD USES jobs LIBRARIES CLI11::CLI11)
# Never -O0 here: the linker would give the whole program this file's copies of shared templates.
set_source_files_properties(cli.cc PROPERTIES
  COMPILE_DEFINITIONS HEADRACE_VERSION="${PROJECT_VERSION}"
  SKIP_PRECOMPILE_HEADERS ON)

# libedit is loaded by the prompt alone.
set_source_files_properties(prompt/line_editor.cc PROPERTIES INCLUDE_DIRECTORIES ${EDITOR_PREFIX}/include)
target_link_options(hr_cli INTERFACE LINKER:-rpath,${EDITOR_PREFIX}/lib)

add_executable(headrace main.cc)
target_link_libraries(headrace PRIVATE hr_cli)

add_executable(headrace-connect with_connect/main.cc)
target_link_libraries(headrace-connect PRIVATE hr_cli hr_connect hr_spark hr_server)
# Both prefixes hold the same builds of the libraries that they share, so their order is free.
list(APPEND CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES ${CONNECT_PREFIX}/lib)
target_link_options(headrace-connect PRIVATE -L${CONNECT_PREFIX}/lib LINKER:-rpath,${CONNECT_PREFIX}/lib)
