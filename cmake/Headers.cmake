# Finds the two sets of headers that the plugin needs: LLDB_INCLUDE_DIR and UTHASH_INCLUDE_DIR.
#
# Xcode has neither, and on most Intel Macs Homebrew would have to compile LLVM to supply LLDB's.
# So a Mac that has none takes them from the projects' source releases. Nothing there is compiled.

set(ISA_DOWNLOAD_DIR "${PROJECT_BINARY_DIR}/headers" CACHE PATH "Where a Mac unpacks headers")

# Unpacks one folder of an archive into ISA_DOWNLOAD_DIR. `variable` is named if that fails.
function(download_folder variable url sha256 folder)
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
      "With CMake alone, -D${variable}=DIR names any other copy.")
  endif()

  # The folder appears by renaming, so an interrupted run leaves no half of it.
  file(ARCHIVE_EXTRACT INPUT "${work}/archive" DESTINATION "${work}" PATTERNS "${folder}")
  string(REGEX MATCH "^[^/]+" top "${folder}")
  file(REMOVE_RECURSE "${ISA_DOWNLOAD_DIR}/${top}")
  file(RENAME "${work}/${top}" "${ISA_DOWNLOAD_DIR}/${top}")
  file(REMOVE_RECURSE "${work}")
endfunction()

# Sets `variable` to a folder that has `header`: one under PREFIXES, or else FOLDER of the archive.
function(find_headers variable header)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "URL;SHA256;FOLDER;DEBIAN_PACKAGE" PREFIXES)

  # An upgrade can take headers away: Homebrew's llvm lost LLDB's in release 23.
  if(${variable} AND NOT EXISTS "${${variable}}/${header}")
    message(NOTICE "${${variable}} has no ${header}; looking elsewhere")
    unset(${variable} CACHE)
  endif()
  find_path(${variable} "${header}" PATHS ${arg_PREFIXES} PATH_SUFFIXES include)
  if(${variable})
    return()
  elseif(NOT APPLE)
    message(FATAL_ERROR
      "Cannot find ${header}. Install ${arg_DEBIAN_PACKAGE}, or pass -D${variable}=DIR.")
  endif()

  if(NOT EXISTS "${ISA_DOWNLOAD_DIR}/${arg_FOLDER}/${header}")
    download_folder(${variable} "${arg_URL}" "${arg_SHA256}" "${arg_FOLDER}")
  endif()
  set_property(CACHE ${variable} PROPERTY VALUE "${ISA_DOWNLOAD_DIR}/${arg_FOLDER}")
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

find_headers(LLDB_INCLUDE_DIR lldb/API/SBDebugger.h
  PREFIXES ${llvm_prefixes}
  DEBIAN_PACKAGE liblldb-dev
  URL https://github.com/llvm/llvm-project/releases/download/llvmorg-14.0.6/llvm-project-14.0.6.src.tar.xz
  SHA256 8b3cfd7bc695bd6cea0f37f53f0981f34f87496e79e2529874fd03a2f9dd3a8a
  FOLDER llvm-project-14.0.6.src/lldb/include)

find_headers(UTHASH_INCLUDE_DIR uthash.h
  PREFIXES ${homebrew_prefixes}
  DEBIAN_PACKAGE uthash-dev
  URL https://github.com/troydhanson/uthash/archive/refs/tags/v2.3.0.tar.gz
  SHA256 e10382ab75518bad8319eb922ad04f907cb20cccb451a3aa980c9d005e661acc
  FOLDER uthash-2.3.0/src)
