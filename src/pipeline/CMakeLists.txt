find_package(yaml-cpp REQUIRED)
headrace_layer(pipeline COLD USES catalog connectors delta plan LIBRARIES yaml-cpp::yaml-cpp
  HOT cdc/event_folder.cc cdc/key_history.cc changes/key_filter.cc graph/quality.cc)
set_property(SOURCE changes/key_filter.cc APPEND PROPERTY COMPILE_OPTIONS -funswitch-loops)
