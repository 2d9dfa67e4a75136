find_path(JANSSON_INCLUDE_DIR jansson.h)
find_library(JANSSON_LIBRARY NAMES jansson)
if(NOT JANSSON_INCLUDE_DIR OR NOT JANSSON_LIBRARY)
  message(FATAL_ERROR "gpuvet needs the jansson library (Debian and Ubuntu: libjansson-dev).")
endif()
add_library(gpuvet::jansson UNKNOWN IMPORTED GLOBAL)
set_target_properties(gpuvet::jansson PROPERTIES
  IMPORTED_LOCATION "${JANSSON_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${JANSSON_INCLUDE_DIR}")
