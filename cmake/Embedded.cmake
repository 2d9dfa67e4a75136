# Writes text files, one after another, as the bytes of an initialiser that a C file includes.
# Each line ends with the byte `line_end`.
function(gpuvet_embed name line_end)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(bytes "")
  foreach(file IN LISTS ARGN)
    file(READ "${file}" hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," hex "${hex}0a")
    # A checkout on Windows may have CRLF.
    string(REPLACE "0x0d," "" hex "${hex}")
    string(REPLACE "0x0a," "${line_end},\n" hex "${hex}")
    string(APPEND bytes "${hex}")
  endforeach()
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/${name}" CONTENT "${bytes}")
endfunction()

file(GLOB rule_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/rules/*.ini")
gpuvet_embed(built_in_rules.inc 0x00 ${rule_files})
gpuvet_embed(python_check.inc 0x0a "${PROJECT_SOURCE_DIR}/src/program/python_check.py")
