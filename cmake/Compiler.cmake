# Gives a target the language level, warnings and include paths that all of gpuvet's code shares.
function(gpuvet_configure target)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF
    C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target} PRIVATE
    "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/generated")
  target_compile_definitions(${target} PRIVATE GPUVET_VERSION="${PROJECT_VERSION}")
  if(NOT WIN32)
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE _DARWIN_C_SOURCE _FILE_OFFSET_BITS=64)
  endif()
  if(MSVC)
    target_compile_options(${target} PRIVATE /W3 /utf-8 /experimental:c11atomics)
    target_compile_definitions(${target} PRIVATE _CRT_SECURE_NO_WARNINGS)
  else()
    target_compile_options(${target} PRIVATE
      -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wvla
      # An enum here is often just a named number.
      $<$<C_COMPILER_ID:Clang,AppleClang>:-Wno-enum-float-conversion>
      $<$<BOOL:${GPUVET_WERROR}>:-Werror>)
  endif()
endfunction()
