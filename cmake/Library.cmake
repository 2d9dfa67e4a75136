# libgpuvet: everything but the probes and the command line. It is compiled once, as the static
# library, and the shared library is linked from the same objects.
gpuvet_sources(library_sources
  api base config decide decide/choose decide/deaths decide/evidence decide/explain decide/hide decide/model decide/rehearse decide/speed
  launch model program survey survey/inventory ${GPUVET_OS_FOLDERS})
add_library(gpuvet_static STATIC ${library_sources})
gpuvet_configure(gpuvet_static)
target_link_libraries(gpuvet_static PUBLIC gpuvet::yyjson ${CMAKE_DL_LIBS})
if(APPLE)
  target_link_libraries(gpuvet_static PUBLIC iconv)
  if(NOT CMAKE_HOST_APPLE) # zig brings a stub of libSystem only
    target_link_directories(gpuvet_static PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cmake/macos>")
  endif()
endif()

# How the installed library finds the probe, wherever the install is moved.
file(RELATIVE_PATH bin_from_lib "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_BINDIR}")
target_compile_definitions(gpuvet_static PRIVATE GPUVET_BIN_FROM_LIB="${bin_from_lib}")

add_library(gpuvet_shared SHARED $<TARGET_OBJECTS:gpuvet_static>)
target_link_libraries(gpuvet_shared PRIVATE gpuvet_static)
set_target_properties(gpuvet_shared PROPERTIES
  LINKER_LANGUAGE C OUTPUT_NAME gpuvet PREFIX lib VERSION ${PROJECT_VERSION} SOVERSION 0
  EXPORT_NAME gpuvet)
set_target_properties(gpuvet_static PROPERTIES EXPORT_NAME static)
if(NOT MSVC) # where the DLL's import library has this name
  set_target_properties(gpuvet_static PROPERTIES OUTPUT_NAME gpuvet)
endif()

# One list of exports serves every system. On macOS, hidden visibility is enough.
set(exports "${PROJECT_SOURCE_DIR}/packaging/libgpuvet.map")
if(WIN32)
  file(READ "${exports}" names)
  string(REGEX MATCHALL "gpuvet_[a-z_]+" names "${names}")
  list(JOIN names "\n" names)
  file(CONFIGURE OUTPUT libgpuvet.def CONTENT "EXPORTS\n${names}\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${exports}")
  target_sources(gpuvet_shared PRIVATE "${PROJECT_BINARY_DIR}/libgpuvet.def")
elseif(NOT APPLE)
  target_link_options(gpuvet_shared PRIVATE "-Wl,--version-script=${exports}")
  set_property(TARGET gpuvet_shared APPEND PROPERTY LINK_DEPENDS "${exports}")
endif()

foreach(library gpuvet_shared gpuvet_static)
  target_include_directories(${library} INTERFACE
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
endforeach()
add_library(gpuvet::gpuvet ALIAS gpuvet_shared)
add_library(gpuvet::static ALIAS gpuvet_static)

# In a build tree the probe lies beside the shared library, whatever folders a parent project sets.
if(CMAKE_RUNTIME_OUTPUT_DIRECTORY)
  set(probe_folder "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
else()
  set(probe_folder "${PROJECT_BINARY_DIR}")
endif()
set_target_properties(gpuvet_shared PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${probe_folder}")
add_dependencies(gpuvet_shared gpuvet)
