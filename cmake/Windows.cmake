# What only Windows needs: one executable that needs no runtime.
if(NOT WIN32)
  return()
endif()

target_link_libraries(gpuvet_static PUBLIC advapi32 cfgmgr32)
target_link_libraries(gpuvet PRIVATE bcrypt ws2_32)

# The real entry point takes its arguments in UTF-16.
set_property(SOURCE "${PROJECT_SOURCE_DIR}/src/main.c" APPEND PROPERTY
  COMPILE_DEFINITIONS main=gv_main)

foreach(target gpuvet gpuvet_static)
  target_compile_definitions(${target} PRIVATE WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0a00)
endforeach()

if(NOT MSVC)
  target_link_options(gpuvet PRIVATE -municode -static)
  target_link_options(gpuvet_shared PRIVATE -static-libgcc)
elseif(GPUVET_IS_TOP_LEVEL AND NOT DEFINED CMAKE_MSVC_RUNTIME_LIBRARY)
  # A project that includes gpuvet keeps its own choice, which the static library has to match.
  get_directory_property(targets BUILDSYSTEM_TARGETS)
  set_target_properties(${targets} PROPERTIES
    MSVC_RUNTIME_LIBRARY "MultiThreaded$<$<CONFIG:Debug>:Debug>")
endif()
