# Cross-compiles for macOS 13 or later, on Apple silicon.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(zig_target aarch64-macos.13.0)
# So that installing changes no byte of what the linker has signed.
set(CMAKE_BUILD_WITH_INSTALL_NAME_DIR ON)
include("${CMAKE_CURRENT_LIST_DIR}/zig.cmake")
