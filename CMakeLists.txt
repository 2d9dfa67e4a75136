cmake_minimum_required(VERSION 3.19)
project(gpuvet VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Start programs on the accelerators that really work")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" GPUVET_IS_TOP_LEVEL)
option(GPUVET_TESTS "Build the unit tests, which need cmocka" OFF)
option(GPUVET_WERROR "Treat compiler warnings as errors" OFF)
if(GPUVET_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Yyjson.cmake)

# The folders under src/os that make up each system.
if(WIN32)
  set(GPUVET_OS_FOLDERS os/windows)
elseif(APPLE)
  set(GPUVET_OS_FOLDERS os/posix os/macos)
else()
  set(GPUVET_OS_FOLDERS os/posix os/linux)
endif()

# Sets `variable` to the C files in some folders under src.
function(gpuvet_sources variable)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.c" OUTPUT_VARIABLE patterns)
  file(GLOB files CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

include(cmake/Embedded.cmake)
include(cmake/Library.cmake)
include(cmake/Executable.cmake)
include(cmake/Filters.cmake)
include(cmake/Windows.cmake)
include(cmake/Install.cmake)

if(GPUVET_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
