headrace_layer(state USES kernel)
if(HEADRACE_SANITIZE)
  target_compile_definitions(hr_state PUBLIC XXH_NO_INLINE_HINTS=1)  # -Og cannot honour them.
endif()
