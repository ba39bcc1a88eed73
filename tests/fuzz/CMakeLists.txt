# One libFuzzer program for each fuzz_*.c; the other files are their support. scripts/fuzz builds
# them. Any other build only lists their sources, for the linter.
option(ISA_FUZZ "Link the fuzz targets; the C flags must have the sanitizers" OFF)

file(GLOB support CONFIGURE_DEPENDS *.c)
file(GLOB programs CONFIGURE_DEPENDS fuzz_*.c)
set(recordings RECORDINGS="${PROJECT_SOURCE_DIR}/tests/unit/recordings")
if(NOT ISA_FUZZ)
  add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL ${support})
  target_link_libraries(fuzz_sources PRIVATE isa_commands)
  target_compile_definitions(fuzz_sources PRIVATE ${recordings})
  return()
endif()

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
file(GLOB generators CONFIGURE_DEPENDS *.py ../e2e/macho/*.py)
add_custom_command(OUTPUT worlds.c DEPENDS ${generators}
  COMMAND ${CMAKE_COMMAND} -E env "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/e2e"
          ${Python3_EXECUTABLE} "${CMAKE_CURRENT_SOURCE_DIR}/generate.py" .)

list(REMOVE_ITEM support ${programs})
add_library(fuzz_support STATIC ${support} worlds.c
  ../unit/recording.c ../unit/recording_checks.c)
target_compile_definitions(fuzz_support PUBLIC ${recordings})
target_link_libraries(fuzz_support PUBLIC isa_commands)
# Only the product's branches guide the search.
target_compile_options(fuzz_support PRIVATE -fno-sanitize=fuzzer-no-link)

add_custom_target(fuzzers)
foreach(program IN LISTS programs)
  cmake_path(GET program STEM name)
  add_executable(${name} "${program}")
  target_link_libraries(${name} PRIVATE fuzz_support isa_commands fuzz_support)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
endforeach()
target_link_libraries(fuzz_glibc PRIVATE glibc_child)
