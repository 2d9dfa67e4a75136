# `cmake --install` and the packages. Nothing installed holds an absolute path, so it can be moved.
set_target_properties(gpuvet PROPERTIES EXPORT_NAME probe)
add_executable(gpuvet::probe ALIAS gpuvet)

option(GPUVET_INSTALL "Add gpuvet to what `cmake --install` installs" ON)
if(NOT GPUVET_INSTALL)
  return()
endif()
set(packaging "${PROJECT_SOURCE_DIR}/packaging")

set(targets gpuvet gpuvet_shared gpuvet_static)
if(TARGET gpuvet_yyjson)
  set_target_properties(gpuvet_yyjson PROPERTIES EXPORT_NAME yyjson)
  list(APPEND targets gpuvet_yyjson)
  set(yyjson_flag -lgpuvet_yyjson)
  install(FILES "${yyjson_source}/LICENSE"
    DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/gpuvet" RENAME copyright.yyjson)
else()
  set(yyjson_flag -lyyjson)
endif()
install(TARGETS ${targets} EXPORT gpuvet)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/" TYPE INCLUDE)

# find_package(gpuvet)
include(CMakePackageConfigHelpers)
set(config_folder "${CMAKE_INSTALL_LIBDIR}/cmake/gpuvet")
write_basic_package_version_file(gpuvet-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT gpuvet NAMESPACE gpuvet:: FILE gpuvet-targets.cmake DESTINATION "${config_folder}")
install(FILES "${packaging}/gpuvet-config.cmake" "${PROJECT_BINARY_DIR}/gpuvet-config-version.cmake"
  DESTINATION "${config_folder}")

# pkg-config
foreach(folder BINDIR LIBDIR INCLUDEDIR)
  file(RELATIVE_PATH ${folder}_FROM_PC
    "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_${folder}}")
  string(REGEX REPLACE "/$" "" ${folder}_FROM_PC "${${folder}_FROM_PC}")
endforeach()
get_target_property(system_libraries gpuvet_static LINK_LIBRARIES)
list(FILTER system_libraries INCLUDE REGEX "^[a-z0-9]+$")
list(TRANSFORM system_libraries PREPEND -l)
string(JOIN " " PRIVATE_LIBRARIES ${yyjson_flag} ${system_libraries})
configure_file("${packaging}/gpuvet.pc.in" gpuvet.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/gpuvet.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

# The manual
set(share "${CMAKE_INSTALL_DATAROOTDIR}")
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION "${share}/doc/gpuvet" RENAME copyright)
install(FILES "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/ARCHITECTURE.md"
  "${PROJECT_SOURCE_DIR}/SECURITY.md" "${PROJECT_SOURCE_DIR}/CHANGELOG.md"
  DESTINATION "${share}/doc/gpuvet")
install(DIRECTORY "${PROJECT_SOURCE_DIR}/docs" "${PROJECT_SOURCE_DIR}/examples"
  DESTINATION "${share}/doc/gpuvet" USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
# Further arguments go to each install().
function(gpuvet_install_help man share)
  if(WIN32)
    return()
  endif()
  file(GLOB pages CONFIGURE_DEPENDS "${packaging}/man/*.[1-8]")
  foreach(page IN LISTS pages)
    string(REGEX MATCH ".$" section "${page}")
    install(FILES "${page}" DESTINATION "${man}/man${section}" ${ARGN})
  endforeach()
  set(completions "${packaging}/completions")
  install(FILES "${completions}/gpuvet.bash" DESTINATION "${share}/bash-completion/completions"
    RENAME gpuvet ${ARGN})
  install(FILES "${completions}/gpuvet.fish" DESTINATION "${share}/fish/vendor_completions.d"
    ${ARGN})
  # Debian's zsh looks in the first, everyone else's in the second.
  foreach(folder vendor-completions site-functions)
    install(FILES "${completions}/_gpuvet" DESTINATION "${share}/zsh/${folder}" ${ARGN})
  endforeach()
endfunction()
gpuvet_install_help("${CMAKE_INSTALL_MANDIR}" "${share}")

if(NOT GPUVET_IS_TOP_LEVEL)
  return()
endif()
include("${CMAKE_CURRENT_LIST_DIR}/Wheel.cmake")

if(WIN32)
  set(CPACK_GENERATOR ZIP)
elseif(APPLE)
  set(CPACK_GENERATOR TGZ)
else()
  set(CPACK_GENERATOR TGZ DEB)
endif()
string(TOLOWER "${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}" CPACK_SYSTEM_NAME)
string(REPLACE darwin macos CPACK_SYSTEM_NAME "${CPACK_SYSTEM_NAME}")
set(CPACK_PACKAGE_CONTACT "The gpuvet authors" CACHE STRING "The maintainer that packages name")
set(CPACK_PACKAGE_DESCRIPTION
  "gpuvet tries each GPU and NPU in a child process, checks that it computes
correctly, and starts a program such as llama.cpp on those that do.")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
include(CPack)
