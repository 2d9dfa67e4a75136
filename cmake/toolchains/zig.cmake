# Compiles for zig_target with zig, which brings each system's headers and stub libraries.
set(CMAKE_C_COMPILER zig cc -target ${zig_target})
# zig passes clang options that clang then complains of. Unasked, it also adds debug information,
# and its sanitizer where nothing is optimised.
set(CMAKE_C_FLAGS_INIT "-Wno-unused-command-line-argument -fno-sanitize=all -g0")
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_RELEASE_INIT -s)
endforeach()

# zig is all its tools in one executable, and CMAKE_AR cannot hold an argument.
set(CMAKE_C_ARCHIVE_CREATE "zig ar qcs <TARGET> <LINK_FLAGS> <OBJECTS>")
set(CMAKE_C_ARCHIVE_APPEND "zig ar qs <TARGET> <LINK_FLAGS> <OBJECTS>")
set(CMAKE_C_ARCHIVE_FINISH "")
# The host's tools must not touch what it makes, and CMake insists on having them.
foreach(tool STRIP RANLIB INSTALL_NAME_TOOL)
  set(CMAKE_${tool} true CACHE STRING "Does nothing")
endforeach()

set(CMAKE_FIND_ROOT_PATH "${CMAKE_CURRENT_LIST_DIR}")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
