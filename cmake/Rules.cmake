# Embeds rules/*.ini in the library, as the bytes that src/config/rules.c includes.
function(gpuvet_embed_rules)
  file(GLOB files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/rules/*.ini")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(bytes "")
  foreach(file IN LISTS files)
    file(READ "${file}" hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," hex "${hex}0a")
    # A checkout on Windows may have CRLF.
    string(REPLACE "0x0d," "" hex "${hex}")
    string(REPLACE "0x0a," "0x0a,\n" hex "${hex}")
    string(APPEND bytes "${hex}")
  endforeach()
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/built_in_rules.inc" CONTENT "${bytes}")
endfunction()

gpuvet_embed_rules()
