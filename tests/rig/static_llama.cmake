# The cheapest static build of llama.cpp that still runs a small model. CMake reads this twice: as
# the first cache, and then inside the project.
if(NOT PROJECT_NAME)
    foreach(option BUILD_SHARED_LIBS LLAMA_OPENSSL LLAMA_USE_PREBUILT_UI LLAMA_BUILD_TESTS
            LLAMA_BUILD_EXAMPLES LLAMA_ALL_WARNINGS GGML_OPENMP GGML_CCACHE GGML_LLAMAFILE
            GGML_CPU_REPACK)
        set(${option} OFF CACHE BOOL "")
    endforeach()
    set(CMAKE_C_COMPILER clang CACHE STRING "")
    set(CMAKE_CXX_COMPILER clang++ CACHE STRING "")
    set(CMAKE_BUILD_TYPE None CACHE STRING "")
    set(CMAKE_C_FLAGS -O1 CACHE STRING "")
    set(CMAKE_CXX_FLAGS -std=gnu++17 CACHE STRING "")
    set(CMAKE_EXE_LINKER_FLAGS "-rdynamic -static-libstdc++ -static-libgcc" CACHE STRING "")
    set(CMAKE_PROJECT_llama.cpp_INCLUDE ${CMAKE_CURRENT_LIST_FILE} CACHE STRING "")
    return()
endif()

# Much of the time would go to reading the standard headers 180 times.
set(headers algorithm array atomic chrono condition_variable filesystem fstream functional map
    memory mutex optional random regex set sstream string thread unordered_map unordered_set variant
    vector)
list(TRANSFORM headers REPLACE ".+" "#include <\\0>\n")
set(std ${CMAKE_BINARY_DIR}/std)
file(WRITE ${std}.h ${headers})
execute_process(COMMAND clang++ -std=gnu++17 -pthread -fpch-instantiate-templates -x c++-header
    ${std}.h -o ${std}.pch)
set(is_cpu "$<STREQUAL:$<TARGET_PROPERTY:NAME>,ggml-cpu>")
set(is_pic "$<BOOL:$<TARGET_PROPERTY:POSITION_INDEPENDENT_CODE>>")
set(is_plain_cxx "$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:${is_pic}>>")
add_compile_options(
    "$<${is_plain_cxx}:$<IF:${is_cpu},-O1,SHELL:-w -pthread -include-pch ${std}.pch>>")
