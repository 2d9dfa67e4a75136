# find_package(gpuvet) gives gpuvet::gpuvet (shared), gpuvet::static and gpuvet::probe.
include("${CMAKE_CURRENT_LIST_DIR}/gpuvet-targets.cmake")

# Only gpuvet::static needs jansson to link, so its absence is no error here.
if(NOT TARGET gpuvet::jansson)
  find_library(GPUVET_JANSSON_LIBRARY NAMES jansson libjansson.so.4)
  if(GPUVET_JANSSON_LIBRARY)
    add_library(gpuvet::jansson UNKNOWN IMPORTED)
    set_target_properties(gpuvet::jansson PROPERTIES IMPORTED_LOCATION "${GPUVET_JANSSON_LIBRARY}")
  endif()
endif()
