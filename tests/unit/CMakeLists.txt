# One program and one CTest test for each test_*.c; the other files are their support.
file(GLOB support CONFIGURE_DEPENDS *.c)
list(FILTER support EXCLUDE REGEX "/test_[^/]*$")
add_library(unit_support STATIC ${support})
target_link_libraries(unit_support PUBLIC isa_commands)
target_compile_options(unit_support PUBLIC -Werror=implicit-function-declaration)
target_compile_definitions(unit_support PUBLIC
  RECORDINGS="${CMAKE_CURRENT_SOURCE_DIR}/recordings")

file(GLOB programs CONFIGURE_DEPENDS test_*.c)
foreach(program IN LISTS programs)
  cmake_path(GET program STEM name)
  add_executable(${name} "${program}")
  target_link_libraries(${name} PRIVATE unit_support)
  string(REPLACE "test_" "unit." test_name ${name})
  add_test(NAME ${test_name} COMMAND ${name})
  set_tests_properties(${test_name} PROPERTIES TIMEOUT 120 LABELS unit)
endforeach()
