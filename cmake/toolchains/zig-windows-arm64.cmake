# Cross-compiles for Windows on ARM64 with zig, which brings its own headers and import libraries.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR ARM64)
set(CMAKE_C_COMPILER zig cc -target aarch64-windows-gnu)
# zig passes clang options that clang then complains of.
set(CMAKE_C_FLAGS_INIT -Wno-unused-command-line-argument)
# zig is all its tools in one executable, and CMAKE_AR cannot hold an argument.
set(CMAKE_C_ARCHIVE_CREATE "zig ar qcs <TARGET> <LINK_FLAGS> <OBJECTS>")
set(CMAKE_C_ARCHIVE_APPEND "zig ar qs <TARGET> <LINK_FLAGS> <OBJECTS>")
set(CMAKE_C_ARCHIVE_FINISH "")
set(CMAKE_FIND_ROOT_PATH "${CMAKE_CURRENT_LIST_DIR}")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
