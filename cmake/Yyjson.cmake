# Defines gpuvet::yyjson: the system's library, or one built from source and linked statically.
set(GPUVET_YYJSON_SOURCE "" CACHE PATH "Build yyjson from the source in this folder")
set(yyjson_source "${GPUVET_YYJSON_SOURCE}")

if(NOT yyjson_source AND NOT CMAKE_CROSSCOMPILING)
  find_path(YYJSON_INCLUDE_DIR yyjson.h)
  find_library(YYJSON_LIBRARY NAMES yyjson)
  if(YYJSON_INCLUDE_DIR AND YYJSON_LIBRARY)
    add_library(gpuvet::yyjson UNKNOWN IMPORTED GLOBAL)
    set_target_properties(gpuvet::yyjson PROPERTIES
      IMPORTED_LOCATION "${YYJSON_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${YYJSON_INCLUDE_DIR}")
    return()
  endif()
endif()

if(NOT yyjson_source)
  message(STATUS "Taking yyjson from the distribution's source package")
  execute_process(COMMAND "${PROJECT_SOURCE_DIR}/scripts/library-source" yyjson
                  OUTPUT_VARIABLE yyjson_source OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT yyjson_source OR NOT EXISTS "${yyjson_source}/src/yyjson.c")
  message(FATAL_ERROR "gpuvet needs yyjson 0.10 or later: install it (Debian 13: libyyjson-dev), "
                      "or name a folder with its source in GPUVET_YYJSON_SOURCE.")
endif()

add_library(gpuvet_yyjson STATIC "${yyjson_source}/src/yyjson.c")
set_target_properties(gpuvet_yyjson PROPERTIES
  C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
target_include_directories(gpuvet_yyjson SYSTEM PUBLIC "$<BUILD_INTERFACE:${yyjson_source}/src>")
# An empty yyjson_api keeps its functions out of libgpuvet's exports. With its forced inlining,
# compiling it under the sanitizers takes many minutes.
target_compile_definitions(gpuvet_yyjson PRIVATE
  yyjson_api= yyjson_inline=inline YYJSON_DISABLE_UTILS)
add_library(gpuvet::yyjson ALIAS gpuvet_yyjson)
