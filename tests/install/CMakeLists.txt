find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
set(suites script)
if(NOT APPLE)
  list(APPEND suites mac)
endif()
foreach(suite IN LISTS suites)
  add_test(NAME install.${suite}
    COMMAND ${Python3_EXECUTABLE} "${CMAKE_CURRENT_SOURCE_DIR}/test_${suite}.py")
  set_tests_properties(install.${suite} PROPERTIES TIMEOUT 300 LABELS install
    ENVIRONMENT "ISA_LLDB=${ISA_LLDB};ISA_PLUGIN=$<TARGET_FILE:isa>")
endforeach()
