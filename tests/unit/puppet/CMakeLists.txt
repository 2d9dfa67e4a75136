# The child that test_child.c starts: gpuvet's own OS layer around acts that go wrong on request.
list(TRANSFORM GPUVET_OS_FOLDERS APPEND /probe OUTPUT_VARIABLE folders)
gpuvet_sources(os_sources ${folders})
find_package(Threads REQUIRED)
add_executable(puppet puppet.c ${os_sources})
gpuvet_configure(puppet)
target_link_libraries(puppet PRIVATE gpuvet_static Threads::Threads)

add_library(puppet_driver MODULE driver.c)
gpuvet_configure(puppet_driver)

add_dependencies(test_child puppet puppet_driver)
target_compile_definitions(test_child PRIVATE
  PUPPET="$<TARGET_FILE:puppet>" PUPPET_DRIVER="$<TARGET_FILE:puppet_driver>"
  EMULATOR="${CMAKE_CROSSCOMPILING_EMULATOR}")
