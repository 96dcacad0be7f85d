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

# Short directories hide the names of targets and objects, by which rules go. Only Windows needs them.
if("${CMAKE_INTERMEDIATE_DIR_STRATEGY};$ENV{CMAKE_INTERMEDIATE_DIR_STRATEGY}" MATCHES "^;?SHORT")
  message(STATUS "flagman: CMAKE_INTERMEDIATE_DIR_STRATEGY is FULL, since rules go by names")
  set(CMAKE_INTERMEDIATE_DIR_STRATEGY FULL CACHE INTERNAL "Set by flagman.cmake")
endif()

# Any of these variables gets a file run inside the project. The user may need some of them, and a
# -D later on the command line silently replaces what is set here, so all that are free are taken.
set(flagman_hooks CMAKE_PROJECT_INCLUDE_BEFORE CMAKE_PROJECT_INCLUDE)
if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.24)
  list(APPEND flagman_hooks CMAKE_PROJECT_TOP_LEVEL_INCLUDES)
endif()
file(STRINGS /proc/self/cmdline flagman_command_line)

cmake_policy(PUSH)
cmake_policy(VERSION 3.19)
# A later -C script or a toolchain file cannot set a cache entry that exists, unless it says FORCE.
# Sets OUT to the text of those files, and of all that they include by a plain path.
function(_flagman_read_other_scripts out)
  set(files "$ENV{CMAKE_TOOLCHAIN_FILE}")
  set(before "")
  foreach(word IN LISTS flagman_command_line)
    if(before MATCHES "^(-C|--toolchain)$")
      list(APPEND files "${word}")
    elseif(word MATCHES "^(-C|--toolchain=|-?D?CMAKE_TOOLCHAIN_FILE[^=]*=)(.+)")
      list(APPEND files "${CMAKE_MATCH_2}")
    endif()
    set(before "${word}")
  endforeach()
  set(all "")
  set(seen "")
  while(NOT files STREQUAL "")
    list(POP_FRONT files file)
    foreach(base /proc/self/cwd "$ENV{PWD}" "${CMAKE_SOURCE_DIR}")
      get_filename_component(path "${file}" REALPATH BASE_DIR "${base}")
      if(path IN_LIST seen OR path MATCHES "/flagman(-project)?\\.cmake$" OR NOT EXISTS "${path}" OR
         IS_DIRECTORY "${path}")
        continue()
      endif()
      list(APPEND seen "${path}")
      file(READ "${path}" text)
      string(REGEX REPLACE "(^|\n)[ \t]*#[^\n]*" "" text "${text}")
      string(APPEND all "${text}")
      get_filename_component(directory "${path}" DIRECTORY)
      string(REGEX MATCHALL "(include|INCLUDE) *\\( *\"?[^\") \n]+" includes "${text}")
      foreach(name IN LISTS includes)
        string(REGEX REPLACE "^[^(]*\\( *\"?" "" name "${name}")
        string(REPLACE "\${CMAKE_CURRENT_LIST_DIR}" "${directory}" name "${name}")
        string(CONFIGURE "${name}" name)
        list(APPEND files "${name}")
      endforeach()
    endforeach()
  endwhile()
  set(${out} "${all}" PARENT_SCOPE)
endfunction()
cmake_policy(POP)
_flagman_read_other_scripts(flagman_scripts)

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
