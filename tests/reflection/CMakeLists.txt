# The model's reading of Swift's types against the Swift runtime's, in one process. That process is
# linked by Swift's toolchain, which knows nothing of this build's instrumentation.
if(APPLE OR CMAKE_C_FLAGS MATCHES "sanitize|coverage|profile")
  return()
endif()

add_library(reflection_check MODULE check.c own_process.c runtime.c)
target_link_libraries(reflection_check PRIVATE runtime_model)
add_test(NAME unit.swift_reflection
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run $<TARGET_FILE:reflection_check>)
set_tests_properties(unit.swift_reflection PROPERTIES TIMEOUT 300 LABELS unit SKIP_RETURN_CODE 77)
