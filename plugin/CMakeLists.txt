# Each commands/NAME.c defines NAME_command; together they are the command table.
file(GLOB command_files CONFIGURE_DEPENDS commands/*.c)
set(command_list "")
foreach(file IN LISTS command_files)
  cmake_path(GET file STEM name)
  string(APPEND command_list "COMMAND(${name})\n")
endforeach()
file(CONFIGURE OUTPUT command_list.inc CONTENT "${command_list}")

# All of the C, apart from the bridge, so that tests can link it to a bridge of their own.
file(GLOB_RECURSE c_sources CONFIGURE_DEPENDS *.c)
add_library(isa_commands STATIC ${c_sources})
set_target_properties(isa_commands PROPERTIES C_VISIBILITY_PRESET hidden)
target_include_directories(isa_commands PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(isa_commands PRIVATE ISA_VERSION="${PROJECT_VERSION}")
target_compile_options(isa_commands PRIVATE ${ISA_WARNINGS})
target_link_libraries(isa_commands PUBLIC runtime_model)

# Not linked to liblldb: the SB symbols come from whichever LLDB loads the plugin.
file(GLOB bridge_sources CONFIGURE_DEPENDS lldb_bridge/*.cpp)
add_library(isa SHARED ${bridge_sources})
set_target_properties(isa PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_include_directories(isa SYSTEM PRIVATE "${LLDB_INCLUDE_DIR}")
target_compile_options(isa PRIVATE ${ISA_WARNINGS} -fno-exceptions -fno-rtti)
target_link_libraries(isa PRIVATE isa_commands ${CMAKE_DL_LIBS})

set(entry_point _ZN4lldb16PluginInitializeENS_10SBDebuggerE)
if(APPLE)
  target_link_options(isa PRIVATE LINKER:-undefined,dynamic_lookup
    LINKER:-exported_symbol,_${entry_point})
else()
  file(CONFIGURE OUTPUT exports.map CONTENT "{ global: ${entry_point}; local: *; };\n")
  # Lazy binding lets the entry point make liblldb's symbols visible before it calls one.
  target_link_options(isa PRIVATE LINKER:-z,lazy
    "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map")
endif()

# On Linux, LLDB loads what is in /usr/lib/lldb/plugins by itself.
install(TARGETS isa LIBRARY DESTINATION lib/lldb/plugins)
