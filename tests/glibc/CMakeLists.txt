# The back end for glibc's malloc, on a real heap: that of churn.c, which records every call.
if(APPLE)
  return()
endif()

find_package(Threads REQUIRED)
add_executable(glibc_churn churn.c)
target_link_libraries(glibc_churn PRIVATE Threads::Threads)
target_include_directories(glibc_churn PRIVATE "${PROJECT_SOURCE_DIR}")
# A sanitizer would replace the allocator under test.
target_compile_options(glibc_churn PRIVATE -fno-sanitize=all -fno-builtin)
target_link_options(glibc_churn PRIVATE -fno-sanitize=all)

add_library(glibc_child STATIC child.c)
target_link_libraries(glibc_child PUBLIC runtime_model)
target_compile_definitions(glibc_child PRIVATE "CHURN_PATH=\"$<TARGET_FILE:glibc_churn>\"")
add_dependencies(glibc_child glibc_churn)

add_executable(test_glibc test_glibc.c)
target_link_libraries(test_glibc PRIVATE glibc_child unit_support)
target_link_options(test_glibc PRIVATE LINKER:--wrap=calloc LINKER:--wrap=realloc)
add_test(NAME unit.glibc COMMAND test_glibc)
set_tests_properties(unit.glibc PROPERTIES TIMEOUT 300 LABELS unit)
