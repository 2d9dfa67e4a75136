# The one executable, which is both the command and the probe child.
find_program(GPUVET_GLSLANG NAMES glslangValidator glslang
             HINTS "$ENV{VULKAN_SDK}/bin" NO_CMAKE_FIND_ROOT_PATH)
find_path(GPUVET_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS "$ENV{VULKAN_SDK}/include"
          CMAKE_FIND_ROOT_PATH_BOTH)
find_path(GPUVET_OPENCL_INCLUDE_DIR CL/cl_icd.h CMAKE_FIND_ROOT_PATH_BOTH)
if(NOT GPUVET_GLSLANG OR NOT GPUVET_VULKAN_INCLUDE_DIR OR NOT GPUVET_OPENCL_INCLUDE_DIR)
  message(FATAL_ERROR "gpuvet needs glslang and Khronos's Vulkan and OpenCL headers "
                      "(Debian and Ubuntu: glslang-tools libvulkan-dev opencl-c-headers).")
endif()

# Khronos's headers suit every target, but a cross build must not see the host's others beside them.
set(khronos "${PROJECT_BINARY_DIR}/khronos")
foreach(folder "${GPUVET_VULKAN_INCLUDE_DIR}/vulkan" "${GPUVET_VULKAN_INCLUDE_DIR}/vk_video"
               "${GPUVET_OPENCL_INCLUDE_DIR}/CL")
  get_filename_component(name "${folder}" NAME)
  file(GLOB headers RELATIVE "${folder}" "${folder}/*.h")
  foreach(header IN LISTS headers)
    configure_file("${folder}/${header}" "${khronos}/${name}/${header}" COPYONLY)
  endforeach()
endforeach()

set(shader "${PROJECT_SOURCE_DIR}/src/probe/native/multiply.comp")
set(shader_header "${PROJECT_BINARY_DIR}/generated/multiply_spirv.h")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/generated")
add_custom_command(OUTPUT "${shader_header}" DEPENDS "${shader}" VERBATIM
  COMMAND "${GPUVET_GLSLANG}" -V --quiet --vn gv_multiply_spirv -o "${shader_header}" "${shader}")

add_custom_target(gpuvet_shader DEPENDS "${shader_header}")

list(TRANSFORM GPUVET_OS_FOLDERS APPEND /probe OUTPUT_VARIABLE os_probe_folders)
gpuvet_sources(executable_sources cli probe probe/ggml probe/model probe/native ${os_probe_folders})
add_executable(gpuvet src/main.c ${executable_sources})
add_dependencies(gpuvet gpuvet_shader)
gpuvet_configure(gpuvet)
target_include_directories(gpuvet SYSTEM PRIVATE "${khronos}")
target_link_libraries(gpuvet PRIVATE gpuvet_static $<$<NOT:$<BOOL:${MSVC}>>:m>)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux") # see src/os/posix/probe/mathematics.c
  target_link_options(gpuvet PRIVATE -Wl,--as-needed)
endif()
