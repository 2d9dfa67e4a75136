# The one executable, which is both the command and the probe child.
list(TRANSFORM GPUVET_OS_FOLDERS APPEND /probe OUTPUT_VARIABLE os_probe_folders)
gpuvet_sources(executable_sources cli probe probe/ggml ${os_probe_folders})
if(EXISTS "${PROJECT_SOURCE_DIR}/src/main.c")
  add_executable(gpuvet src/main.c ${executable_sources})
  gpuvet_configure(gpuvet)
  target_link_libraries(gpuvet PRIVATE gpuvet_static $<$<NOT:$<BOOL:${MSVC}>>:m>)
endif()
