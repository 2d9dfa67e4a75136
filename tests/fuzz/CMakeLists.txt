# The fuzzer, with an instrumented copy of the library. tests/fuzz/run builds it, with clang.
cmake_minimum_required(VERSION 3.19)
project(gpuvet_fuzz LANGUAGES C)
get_filename_component(repository ../.. ABSOLUTE)

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_compile_options(-g -O1 ${sanitizers} -fsanitize=fuzzer-no-link)
add_subdirectory("${repository}" gpuvet EXCLUDE_FROM_ALL)

add_executable(fuzz main.c targets.c)
target_include_directories(fuzz PRIVATE "${repository}/src")
target_compile_definitions(fuzz PRIVATE SOURCE_DIR="${repository}")
target_link_libraries(fuzz PRIVATE gpuvet_static)
target_link_options(fuzz PRIVATE ${sanitizers} -fsanitize=fuzzer LINKER:--wrap=gv_alloc)
