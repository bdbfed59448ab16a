headrace_layer(warehouse COLD USES catalog connectors delta plan HOT quality.cc)
