# Routes every compile and link of a CMake build through flagman:
#
#   cmake -C PREFIX/share/flagman/flagman.cmake -S . -B build
#
# A script given to -C can only fill the cache, so the work is done by flagman-project.cmake, which
# runs inside the project. A preset has no -C, and names this file as CMAKE_PROJECT_INCLUDE_BEFORE.

if(CMAKE_VERSION VERSION_LESS 3.19)
  message(FATAL_ERROR "flagman.cmake needs CMake 3.19 or newer")
endif()

get_filename_component(flagman_prefix "${CMAKE_CURRENT_LIST_DIR}/../.." REALPATH)
set(FLAGMAN_EXECUTABLE "${flagman_prefix}/bin/flagman" CACHE FILEPATH "The flagman launcher" FORCE)
if(NOT EXISTS "${FLAGMAN_EXECUTABLE}")
  message(FATAL_ERROR "flagman.cmake must stay in its install: there is no ${FLAGMAN_EXECUTABLE}")
endif()

set(Kokkos_COMPILE_LAUNCHER "${flagman_prefix}/libexec/flagman/kokkos_launch_compiler"
    CACHE FILEPATH "Set by flagman.cmake" FORCE)
set(Kokkos_NVCC_WRAPPER "${flagman_prefix}/libexec/flagman/nvcc_wrapper"
    CACHE FILEPATH "Set by flagman.cmake" FORCE)

# Included by project(), it is too late for the hooks below, and there is no need of them.
if(CMAKE_PARENT_LIST_FILE MATCHES "/CMakeLists.txt$")
  include("${CMAKE_CURRENT_LIST_DIR}/flagman-project.cmake")
  return()
endif()

# Any of these variables gets a file run inside the project. The user may need some of them, and a
# -D later on the command line silently replaces what is set here, so all that are free are taken.
set(flagman_hooks CMAKE_PROJECT_INCLUDE_BEFORE CMAKE_PROJECT_INCLUDE)
if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.24)
  list(APPEND flagman_hooks CMAKE_PROJECT_TOP_LEVEL_INCLUDES)
endif()
file(STRINGS /proc/self/cmdline flagman_command_line)

# A script that comes later, or a toolchain file, cannot set a cache entry that exists without FORCE.
# Sets OUT to the text of those files and of all that they include, as far as their paths are plain.
function(_flagman_read_scripts out)
  set(files ${ARGN})
  set(all "")
  set(seen "")
  while(files)
    list(POP_FRONT files file)
    list(FIND seen "${file}" index)
    if(index GREATER -1 OR file MATCHES "/flagman(-project)?\\.cmake$" OR NOT EXISTS "${file}" OR
       IS_DIRECTORY "${file}")
      continue()
    endif()
    list(APPEND seen "${file}")
    file(READ "${file}" text)
    string(REGEX REPLACE "(^|\n)[ \t]*#[^\n]*" "" text "${text}")
    string(APPEND all "${text}")
    get_filename_component(directory "${file}" DIRECTORY)
    string(REGEX MATCHALL "[Ii][Nn][Cc][Ll][Uu][Dd][Ee] *\\( *\"?[^\") \n]+" includes "${text}")
    foreach(name IN LISTS includes)
      string(REGEX REPLACE "^[^(]*\\( *\"?" "" name "${name}")
      string(REPLACE "\${CMAKE_CURRENT_LIST_DIR}" "${directory}" name "${name}")
      string(CONFIGURE "${name}" name)
      get_filename_component(name "${name}" ABSOLUTE BASE_DIR "${CMAKE_SOURCE_DIR}")
      list(APPEND files "${name}")
    endforeach()
  endwhile()
  set(${out} "${all}" PARENT_SCOPE)
endfunction()

get_filename_component(flagman_start /proc/self/cwd REALPATH)
string(REGEX MATCHALL ";(-C;?|--toolchain[;=]|-D;?CMAKE_TOOLCHAIN_FILE[^=]*=)[^;]+" flagman_scripts
       "${flagman_command_line}")
list(TRANSFORM flagman_scripts REPLACE "^(-C|--toolchain=?|-D|-?D?CMAKE_TOOLCHAIN_FILE[^=]*=)+" "")
list(TRANSFORM flagman_scripts PREPEND "${flagman_start}/" REGEX "^[^/]")
_flagman_read_scripts(flagman_scripts ${flagman_scripts} "$ENV{CMAKE_TOOLCHAIN_FILE}")

set(flagman_hooked FALSE)
foreach(flagman_hook IN LISTS flagman_hooks)
  if(flagman_scripts MATCHES "[( \"]${flagman_hook}[ \t\n\"]")
    if(${flagman_hook} MATCHES "/flagman-project.cmake$")
      unset(${flagman_hook} CACHE)
    endif()
  elseif(NOT ${flagman_hook} OR ${flagman_hook} MATCHES "/flagman-project.cmake$")
    set(${flagman_hook} "${CMAKE_CURRENT_LIST_DIR}/flagman-project.cmake"
        CACHE FILEPATH "Set by flagman.cmake" FORCE)
    if(NOT flagman_command_line MATCHES "${flagman_hook}[:=]")
      set(flagman_hooked TRUE)
    endif()
  endif()
endforeach()
if(NOT flagman_hooked AND NOT FLAGMAN_INCLUDED_BY_HAND)
  list(JOIN flagman_hooks ", " flagman_hooks)
  message(FATAL_ERROR
    "flagman.cmake needs one of ${flagman_hooks}, and all are taken. Have one of those files "
    "include ${CMAKE_CURRENT_LIST_DIR}/flagman-project.cmake, and put "
    "-DFLAGMAN_INCLUDED_BY_HAND=ON before -C.")
endif()
