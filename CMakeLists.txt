cmake_minimum_required(VERSION 3.20)
set(CMAKE_OSX_DEPLOYMENT_TARGET 11.0 CACHE STRING "The oldest macOS that can load the plugin")
# Xcode and a terminal can differ in architecture, and both load the same file.
if(NOT CMAKE_OSX_ARCHITECTURES AND NOT DEFINED ENV{CMAKE_OSX_ARCHITECTURES})
  set(CMAKE_OSX_ARCHITECTURES "arm64;x86_64" CACHE STRING "The processors of a Mac build" FORCE)
endif()
project(isa VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "LLDB plugin that explains Objective-C objects by reading memory")

option(BUILD_TESTING "Build the tests" ON)
option(ISA_WERROR "Treat warnings in the plugin's source as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The formatter splits long messages in tables, which clang takes for a missing comma.
set(ISA_WARNINGS -Wall -Wextra -Wconversion $<$<BOOL:${ISA_WERROR}>:-Werror>
  $<$<C_COMPILER_ID:Clang,AppleClang>:-Wno-string-concatenation>)

include(scripts/lib/Headers.cmake)
add_subdirectory(runtime_model)
add_subdirectory(plugin)

install(DIRECTORY docs/ DESTINATION share/doc/isa/docs)
install(FILES README.md DESTINATION share/doc/isa OPTIONAL)

set(CPACK_GENERATOR TGZ)
if(NOT APPLE)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_CONTACT
  "Isa maintainers <maintainers@users.noreply.isa.example>")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Not a dependency: Debian's LLDB releases conflict, so pulling one in could remove the user's.
set(CPACK_DEBIAN_PACKAGE_ENHANCES lldb)
include(CPack)

if(BUILD_TESTING)
  enable_testing()
  find_program(ISA_LLDB NAMES lldb lldb-19 REQUIRED DOC "The LLDB that runs the tests")
  file(GLOB suites CONFIGURE_DEPENDS tests/*/CMakeLists.txt)
  foreach(suite IN LISTS suites)
    cmake_path(GET suite PARENT_PATH directory)
    add_subdirectory("${directory}")
  endforeach()
endif()
