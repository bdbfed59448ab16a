headrace_layer(session COLD USES incremental)
