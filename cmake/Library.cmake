# libgpuvet: everything but the probes and the command line.
gpuvet_sources(library_sources
  api base config decide launch model survey survey/inventory ${GPUVET_OS_FOLDERS})
add_library(gpuvet_static STATIC ${library_sources})
gpuvet_configure(gpuvet_static)
target_link_libraries(gpuvet_static PUBLIC gpuvet::jansson ${CMAKE_DL_LIBS})
