headrace_layer(jobs COLD USES pipeline)
