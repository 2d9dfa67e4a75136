# The small libraries that hide things from inside a program. They are built first and travel in
# libgpuvet as bytes, so that the executable is all that users need.

# Run as a script, this turns the file INPUT into the body of a C array in OUTPUT.
if(CMAKE_SCRIPT_MODE_FILE)
  file(READ "${INPUT}" bytes HEX)
  string(REPEAT "." 64 line)
  string(REGEX REPLACE "(${line})" "\\1\n" bytes "${bytes}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
  file(WRITE "${OUTPUT}" "${bytes}\n")
  return()
endif()

# The probes name devices with the filters' own code.
gpuvet_sources(token_sources filter)
target_sources(gpuvet PRIVATE ${token_sources})
add_custom_target(gpuvet_filters)
add_dependencies(gpuvet_static gpuvet_filters)

# Builds filter/FILE from the other arguments, and generated/NAME.inc from that. The folder keeps
# OpenCL.dll away from the executable, where it would stand in for the real one.
function(gpuvet_filter name file)
  set(target gpuvet_${name})
  add_library(${target} MODULE ${ARGN})
  gpuvet_configure(${target})
  target_include_directories(${target} SYSTEM PRIVATE "${khronos}")
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${file} PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/filter"
    MSVC_RUNTIME_LIBRARY MultiThreaded)
  if(NOT MSVC) # It may need nothing but the C library, however gpuvet itself is built.
    target_compile_options(${target} PRIVATE -Os -fno-sanitize=all)
    target_link_options(${target} PRIVATE -fno-sanitize=all -static-libgcc -s)
  endif()
  if(WIN32)
    target_compile_definitions(${target} PRIVATE WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0a00)
  endif()

  set(bytes "${PROJECT_BINARY_DIR}/generated/${name}.inc")
  add_custom_command(OUTPUT "${bytes}"
    COMMAND "${CMAKE_COMMAND}" "-DINPUT=$<TARGET_FILE:${target}>" "-DOUTPUT=${bytes}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${target} VERBATIM)
  add_custom_target(${target}_bytes DEPENDS "${bytes}")
  add_dependencies(gpuvet_filters ${target}_bytes)
  string(TOUPPER "HAS_${name}" macro)
  set_property(SOURCE "${PROJECT_SOURCE_DIR}/src/launch/filters.c" APPEND PROPERTY
    COMPILE_DEFINITIONS ${macro})
endfunction()

if(APPLE)
  return()
endif()
set(filter "${PROJECT_SOURCE_DIR}/src/filter")
gpuvet_filter(vulkan_layer gpuvet-vulkan
  "${filter}/tokens.c" "${filter}/vulkan_token.c" "${filter}/vulkan/layer.c")
set(opencl_tokens "${filter}/tokens.c" "${filter}/opencl_token.c")
if(WIN32)
  gpuvet_sources(sources filter/opencl filter/opencl/windows)
  gpuvet_filter(opencl_filter OpenCL ${opencl_tokens} ${sources})
else()
  gpuvet_sources(sources filter/opencl filter/opencl/linux)
  gpuvet_filter(opencl_filter gpuvet-opencl ${opencl_tokens} ${sources})
  # Drivers' tables point into it, so it must outlast the loader that opened it.
  target_link_libraries(gpuvet_opencl_filter PRIVATE ${CMAKE_DL_LIBS} -pthread -Wl,-z,nodelete)
  gpuvet_filter(library_filter gpuvet-libraries "${filter}/linux/libraries.c")
endif()
