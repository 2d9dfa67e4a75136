# The component "wheel": what a wheel holds besides python/gpuvet. A plain install leaves it out.
set(wheel COMPONENT wheel EXCLUDE_FROM_ALL)
if(NOT SKBUILD) # the layout that `pip install --target` gives
  set(SKBUILD_SCRIPTS_DIR bin)
  set(SKBUILD_DATA_DIR .)
  set(SKBUILD_METADATA_DIR gpuvet)
endif()

install(PROGRAMS $<TARGET_FILE:gpuvet> DESTINATION "${SKBUILD_SCRIPTS_DIR}" ${wheel})
# A wheel cannot hold links, so the library goes by its plain name.
install(FILES $<TARGET_FILE:gpuvet_shared> DESTINATION gpuvet
  RENAME "libgpuvet${CMAKE_SHARED_LIBRARY_SUFFIX}" ${wheel})
gpuvet_install_help("${SKBUILD_DATA_DIR}/share/man" "${SKBUILD_DATA_DIR}/share" ${wheel})
if(TARGET gpuvet_yyjson)
  install(FILES "${yyjson_source}/LICENSE" DESTINATION "${SKBUILD_METADATA_DIR}/licenses"
    RENAME LICENSE.yyjson ${wheel})
endif()
