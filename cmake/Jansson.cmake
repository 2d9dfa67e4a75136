# Defines gpuvet::jansson: the system's library, or one built from source and linked statically.
set(GPUVET_JANSSON_SOURCE "" CACHE PATH "Build jansson from the source in this folder")

# Jansson's own CMake project spends longer on feature checks than on compiling, and every system
# that gpuvet runs on gives the same answers.
function(gpuvet_build_jansson source)
  if(NOT EXISTS "${source}/src/jansson_config.h.in")
    message(FATAL_ERROR "GPUVET_JANSSON_SOURCE is ${source}, which does not hold jansson's source.")
  endif()
  set(json_inline inline)
  set(json_have_long_long 1)
  set(json_have_localeconv 1)
  set(json_have_sync_builtins 0)
  if(MSVC)
    set(json_have_atomic_builtins 0)
  else()
    set(json_have_atomic_builtins 1)
  endif()
  configure_file("${source}/src/jansson_config.h.in" jansson/jansson_config.h @ONLY)
  file(CONFIGURE OUTPUT jansson/jansson_private_config.h CONTENT "")

  file(GLOB files "${source}/src/*.c")
  add_library(gpuvet_jansson STATIC ${files})
  set_target_properties(gpuvet_jansson PROPERTIES
    C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
  target_include_directories(gpuvet_jansson SYSTEM PUBLIC
    "$<BUILD_INTERFACE:${source}/src>" "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/jansson>")
  target_compile_options(gpuvet_jansson PRIVATE -w)
  target_compile_definitions(gpuvet_jansson PRIVATE HAVE_STDINT_H=1)
  if(WIN32)
    target_compile_definitions(gpuvet_jansson PRIVATE USE_WINDOWS_CRYPTOAPI=1)
  else()
    target_compile_definitions(gpuvet_jansson PRIVATE
      HAVE_ATOMIC_BUILTINS=1 HAVE_UNISTD_H=1 USE_URANDOM=1)
  endif()
  add_library(gpuvet::jansson ALIAS gpuvet_jansson)
endfunction()

if(GPUVET_JANSSON_SOURCE)
  gpuvet_build_jansson("${GPUVET_JANSSON_SOURCE}")
  return()
endif()

find_path(JANSSON_INCLUDE_DIR jansson.h)
find_library(JANSSON_LIBRARY NAMES jansson)
if(NOT JANSSON_INCLUDE_DIR OR NOT JANSSON_LIBRARY)
  message(FATAL_ERROR "gpuvet needs the jansson library (Debian and Ubuntu: libjansson-dev), "
                      "or a folder with its source in GPUVET_JANSSON_SOURCE.")
endif()
add_library(gpuvet::jansson UNKNOWN IMPORTED GLOBAL)
set_target_properties(gpuvet::jansson PROPERTIES
  IMPORTED_LOCATION "${JANSSON_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${JANSSON_INCLUDE_DIR}")
