# Compiles for Linux on x86_64, with glibc 2.28 or later.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(zig_target x86_64-linux-gnu.2.28)
set(CMAKE_EXE_LINKER_FLAGS_INIT -pie)
# Or a library could call what only a later glibc has.
set(CMAKE_SHARED_LINKER_FLAGS_INIT -Wl,-z,defs)
set(CMAKE_MODULE_LINKER_FLAGS_INIT -Wl,-z,defs)
include("${CMAKE_CURRENT_LIST_DIR}/zig.cmake")
