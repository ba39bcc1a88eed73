# Finds LLDB's headers, and sets LLDB_INCLUDE_DIR.
#
# Xcode has none, and on most Intel Macs Homebrew would have to compile LLVM to supply them. So a
# Mac that has none takes them from LLVM's source release. Nothing there is compiled.

set(ISA_DOWNLOAD_DIR "${PROJECT_BINARY_DIR}/headers" CACHE PATH "Where a Mac unpacks headers")

# Unpacks one folder of an archive into ISA_DOWNLOAD_DIR.
function(download_folder url sha256 folder)
  set(work "${ISA_DOWNLOAD_DIR}/partial")
  message(NOTICE "Downloading ${url} for its headers")
  file(REMOVE_RECURSE "${work}")
  file(DOWNLOAD "${url}" "${work}/archive" TLS_VERIFY ON INACTIVITY_TIMEOUT 60 STATUS status)
  list(POP_FRONT status failed)
  file(SHA256 "${work}/archive" actual)
  if(NOT failed AND NOT actual STREQUAL sha256)
    set(failed TRUE)
    set(status "its SHA-256 is ${actual}, not ${sha256}")
  endif()
  if(failed)
    file(REMOVE_RECURSE "${work}")
    message(FATAL_ERROR "Cannot download ${url}: ${status}\n"
      "Try again, or unpack it yourself so that this exists: ${ISA_DOWNLOAD_DIR}/${folder}\n"
      "With CMake alone, -DLLDB_INCLUDE_DIR=DIR names any other copy.")
  endif()

  # The folder appears by renaming, so an interrupted run leaves no half of it.
  file(ARCHIVE_EXTRACT INPUT "${work}/archive" DESTINATION "${work}" PATTERNS "${folder}")
  string(REGEX MATCH "^[^/]+" top "${folder}")
  file(REMOVE_RECURSE "${ISA_DOWNLOAD_DIR}/${top}")
  file(RENAME "${work}/${top}" "${ISA_DOWNLOAD_DIR}/${top}")
  file(REMOVE_RECURSE "${work}")
endfunction()

set(homebrew_prefixes "")
if(APPLE)
  execute_process(COMMAND brew --prefix OUTPUT_VARIABLE homebrew_prefixes
    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  list(APPEND homebrew_prefixes /opt/homebrew /usr/local)
endif()

# Debian's, MacPorts' and Homebrew's. The last are keg-only, so not in its include/.
file(GLOB llvm_prefixes /usr/lib/llvm-* /opt/local/libexec/llvm-*)
foreach(prefix IN LISTS homebrew_prefixes)
  file(GLOB versioned "${prefix}/opt/lldb@*" "${prefix}/opt/llvm@*")
  list(APPEND llvm_prefixes "${prefix}/opt/lldb" "${prefix}/opt/llvm" ${versioned})
endforeach()
# The plugin calls only what LLDB 14 has, so the headers of any release from 14 on will do.
list(FILTER llvm_prefixes EXCLUDE REGEX "[-@]([0-9]|1[0-3])(\\.[0-9]+)?$")

set(header lldb/API/SBDebugger.h)
# An upgrade can take headers away: Homebrew's llvm lost LLDB's in release 23.
if(LLDB_INCLUDE_DIR AND NOT EXISTS "${LLDB_INCLUDE_DIR}/${header}")
  message(NOTICE "${LLDB_INCLUDE_DIR} has no ${header}; looking elsewhere")
  unset(LLDB_INCLUDE_DIR CACHE)
endif()
find_path(LLDB_INCLUDE_DIR "${header}" PATHS ${llvm_prefixes} PATH_SUFFIXES include)
if(LLDB_INCLUDE_DIR)
  return()
elseif(NOT APPLE)
  message(FATAL_ERROR "Cannot find ${header}. Install liblldb-dev, or pass -DLLDB_INCLUDE_DIR=DIR.")
endif()

set(folder llvm-project-14.0.6.src/lldb/include)
if(NOT EXISTS "${ISA_DOWNLOAD_DIR}/${folder}/${header}")
  download_folder(
    https://github.com/llvm/llvm-project/releases/download/llvmorg-14.0.6/llvm-project-14.0.6.src.tar.xz
    8b3cfd7bc695bd6cea0f37f53f0981f34f87496e79e2529874fd03a2f9dd3a8a
    "${folder}")
endif()
set_property(CACHE LLDB_INCLUDE_DIR PROPERTY VALUE "${ISA_DOWNLOAD_DIR}/${folder}")
