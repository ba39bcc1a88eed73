# One CTest test for each test_*.py, each environment that it lists, and each runtime.
set(ISA_TEST_RUNTIMES "" CACHE STRING
    "Other builds of libobjc.so for the end-to-end tests: a list of LAYOUT=DIR")

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
file(GLOB modules CONFIGURE_DEPENDS test_*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${modules})

# Further arguments go to run.py.
function(add_end_to_end_tests prefix)
    set(run ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${ARGN})
    execute_process(COMMAND ${run} --list OUTPUT_VARIABLE names COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL "[^\n]+" names "${names}")
    foreach(name IN LISTS names)
        string(REPLACE "." ";--environment;" selection ${name})
        add_test(NAME ${prefix}.${name}
                 COMMAND ${run} ${selection} --lldb ${ISA_LLDB} --plugin $<TARGET_FILE:isa>
                         --timeout 290)
        set_tests_properties(${prefix}.${name} PROPERTIES TIMEOUT 300 LABELS ${prefix}
                             SKIP_RETURN_CODE 77)
    endforeach()
endfunction()

add_end_to_end_tests(e2e)
foreach(runtime IN LISTS ISA_TEST_RUNTIMES)
    if(NOT runtime MATCHES "^(x86_64|arm64|arm64e)=(.*[^/])/*$")
        message(FATAL_ERROR "ISA_TEST_RUNTIMES: '${runtime}' is not x86_64|arm64|arm64e=DIR")
    endif()
    get_filename_component(folder "${CMAKE_MATCH_2}" ABSOLUTE BASE_DIR ${PROJECT_SOURCE_DIR})
    get_filename_component(name "${folder}" NAME)
    add_end_to_end_tests(e2e-${name} --runtime "${CMAKE_MATCH_1}=${folder}")
endforeach()
