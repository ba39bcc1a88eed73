# Swift's layouts: on forged types, and on random ones that the real compiler has laid out.
add_executable(test_bad_records test_bad_records.c ../fuzz/swift_image.c)
target_link_libraries(test_bad_records PRIVATE unit_support)
add_test(NAME unit.swift_bad_records COMMAND test_bad_records)
set_tests_properties(unit.swift_bad_records PROPERTIES TIMEOUT 120 LABELS unit)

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
