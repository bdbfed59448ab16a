headrace_layer(incremental COLD USES warehouse
  HOT cdc/cdc_merger.cc cdc/key_history.cc changes/key_filter.cc)
set_property(SOURCE changes/key_filter.cc APPEND PROPERTY COMPILE_OPTIONS -funswitch-loops)
