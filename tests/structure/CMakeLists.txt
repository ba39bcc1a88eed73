find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
add_test(NAME structure COMMAND ${Python3_EXECUTABLE} "${CMAKE_CURRENT_SOURCE_DIR}/test_structure.py")
set_tests_properties(structure PROPERTIES TIMEOUT 120 LABELS unit)
