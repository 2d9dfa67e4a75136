# find_package(gpuvet) gives gpuvet::gpuvet (shared), gpuvet::static and gpuvet::probe.
include("${CMAKE_CURRENT_LIST_DIR}/gpuvet-targets.cmake")

# Only gpuvet::static needs yyjson to link, so its absence is no error here.
if(NOT TARGET gpuvet::yyjson)
  find_library(GPUVET_YYJSON_LIBRARY NAMES yyjson)
  if(GPUVET_YYJSON_LIBRARY)
    add_library(gpuvet::yyjson UNKNOWN IMPORTED)
    set_target_properties(gpuvet::yyjson PROPERTIES IMPORTED_LOCATION "${GPUVET_YYJSON_LIBRARY}")
  endif()
endif()
