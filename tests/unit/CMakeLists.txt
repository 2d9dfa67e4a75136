# Each test_*.c is one cmocka program. Other C files here are helpers that any of them may use.
find_library(CMOCKA_LIBRARY cmocka REQUIRED)
file(GLOB tests CONFIGURE_DEPENDS test_*.c)
file(GLOB helpers CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM helpers ${tests})

add_library(unit_helpers STATIC ${helpers})
gpuvet_configure(unit_helpers)
target_link_libraries(unit_helpers PUBLIC gpuvet_static "${CMOCKA_LIBRARY}")

# The host's adapters and runtimes must not show in an inventory.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_library(shut_out OBJECT ../rig/shims/shut_out.c)
  gpuvet_configure(shut_out)
  target_link_libraries(unit_helpers INTERFACE $<TARGET_OBJECTS:shut_out> ${CMAKE_DL_LIBS})
  add_dependencies(unit_helpers shut_out)
endif()

foreach(source IN LISTS tests)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  gpuvet_configure(${name})
  target_compile_definitions(${name} PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE unit_helpers)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

add_subdirectory(puppet)
