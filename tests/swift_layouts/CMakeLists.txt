# Swift's layouts, on random types and values that the real compiler has laid out.
if(APPLE)
  return()
endif()

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
add_executable(describe_swift_values describe.c target.c)
target_link_libraries(describe_swift_values PRIVATE runtime_model)
foreach(abi IN ITEMS Linux Darwin)
  string(TOLOWER ${abi} name)
  add_test(NAME swift_layouts.${name}
    COMMAND ${Python3_EXECUTABLE} "${CMAKE_CURRENT_SOURCE_DIR}/test_layouts.py" ${abi})
  set_tests_properties(swift_layouts.${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77
    ENVIRONMENT "ISA_DESCRIBE=$<TARGET_FILE:describe_swift_values>")
endforeach()
