# What only Windows needs: the filtering OpenCL.dll, and one executable that needs no runtime.

# Run as a script, this turns the file INPUT into the body of a C array in OUTPUT.
if(CMAKE_SCRIPT_MODE_FILE)
  file(READ "${INPUT}" bytes HEX)
  string(REPEAT "." 64 line)
  string(REGEX REPLACE "(${line})" "\\1\n" bytes "${bytes}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
  file(WRITE "${OUTPUT}" "${bytes}\n")
  return()
endif()

if(NOT WIN32)
  return()
endif()

# It stays out of the executable's folder, where it would stand in for the real OpenCL.dll.
gpuvet_sources(filter_sources os/windows/filter)
add_library(gpuvet_filter MODULE ${filter_sources})
gpuvet_configure(gpuvet_filter)
set_target_properties(gpuvet_filter PROPERTIES
  OUTPUT_NAME OpenCL PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/filter"
  MSVC_RUNTIME_LIBRARY MultiThreaded)

set(filter_bytes "${PROJECT_BINARY_DIR}/generated/opencl_filter.inc")
add_custom_command(OUTPUT "${filter_bytes}"
  COMMAND "${CMAKE_COMMAND}" "-DINPUT=$<TARGET_FILE:gpuvet_filter>" "-DOUTPUT=${filter_bytes}"
          -P "${CMAKE_CURRENT_LIST_FILE}"
  DEPENDS gpuvet_filter VERBATIM)
target_sources(gpuvet_static PRIVATE "${filter_bytes}")
target_link_libraries(gpuvet_static PUBLIC advapi32 cfgmgr32)
target_link_libraries(gpuvet PRIVATE bcrypt ws2_32)

# The real entry point takes its arguments in UTF-16.
set_property(SOURCE "${PROJECT_SOURCE_DIR}/src/main.c" APPEND PROPERTY
  COMPILE_DEFINITIONS main=gv_main)

foreach(target gpuvet gpuvet_static gpuvet_filter)
  target_compile_definitions(${target} PRIVATE WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0a00)
endforeach()

if(NOT MSVC)
  target_link_options(gpuvet PRIVATE -municode -static)
  target_link_options(gpuvet_shared PRIVATE -static-libgcc)
  target_link_options(gpuvet_filter PRIVATE -static-libgcc -s)
elseif(GPUVET_IS_TOP_LEVEL AND NOT DEFINED CMAKE_MSVC_RUNTIME_LIBRARY)
  # A project that includes gpuvet keeps its own choice, which the static library has to match.
  get_directory_property(targets BUILDSYSTEM_TARGETS)
  set_target_properties(${targets} PROPERTIES
    MSVC_RUNTIME_LIBRARY "MultiThreaded$<$<CONFIG:Debug>:Debug>")
endif()
