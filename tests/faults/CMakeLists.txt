# The plugin with faults.c between it and its reads and allocations. Apple's linker has no --wrap.
if(APPLE)
  return()
endif()

add_library(isa_faults SHARED faults.c $<TARGET_OBJECTS:isa>)
set_target_properties(isa_faults PROPERTIES
  LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_link_libraries(isa_faults PRIVATE isa_commands ${CMAKE_DL_LIBS})
add_dependencies(isa_faults isa)

set(wrapped bridge_read bridge_read_uncached bridge_read_file bridge_run bridge_session
  seconds_now calloc realloc free)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
target_link_options(isa_faults PRIVATE LINKER:-z,lazy LINKER:-Bsymbolic ${wrapped})
