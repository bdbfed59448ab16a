headrace_layer(features COLD USES pipeline)
