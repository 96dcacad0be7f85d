# The part of flagman.cmake that runs inside the project. It validates the rules at once, and sets
# the launchers when the project has had its say, since CTest and Kokkos both overwrite them.

include_guard(GLOBAL)
# project() gives this file no policy scope, and the project's own policies must stay as they are.
cmake_policy(PUSH)
cmake_policy(VERSION 3.19)
if(POLICY CMP0116)
  cmake_policy(SET CMP0116 NEW)
endif()

if(NOT CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
  message(FATAL_ERROR "flagman.cmake needs a Ninja or Makefile generator, not ${CMAKE_GENERATOR}")
endif()

# Sets OUT to the elements of the JSON array at the keys that follow, or to their MEMBER.
function(_flagman_json_list out json key)
  set(items "")
  string(JSON count LENGTH "${json}" ${key})
  foreach(index RANGE ${count})
    if(index LESS count)
      string(JSON item GET "${json}" ${key} ${index} ${ARGN})
      list(APPEND items "${item}")
    endif()
  endforeach()
  set(${out} "${items}" PARENT_SCOPE)
endfunction()

# Stops on a broken rule file, which would otherwise make CMake cache each of its checks as false.
function(_flagman_load_rules)
  execute_process(
    COMMAND "${FLAGMAN_EXECUTABLE}" rules check --format json
            --build "${CMAKE_BINARY_DIR}" --source "${CMAKE_SOURCE_DIR}"
    RESULT_VARIABLE status OUTPUT_VARIABLE report ERROR_VARIABLE messages)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${FLAGMAN_EXECUTABLE} rules check failed (${status}):\n ${messages}")
  elseif(messages)
    message(WARNING " ${messages}")
  endif()

  _flagman_json_list(files "${report}" files path)

  # CMake's checks run before there is a cache that would lead flagman to the source root.
  string(JSON project_file GET "${report}" project_file)
  set_property(GLOBAL PROPERTY _FLAGMAN_PROJECT_FILE "${project_file}")
  set_property(GLOBAL PROPERTY _FLAGMAN_USERS_PROJECT "$ENV{FLAGMAN_PROJECT}")
  if(project_file)
    set(ENV{FLAGMAN_PROJECT} "${project_file}")
  endif()
  if(NOT files)
    set(files "no rule files")
  endif()
  string(JSON machine GET "${report}" machine)
  if(machine)
    list(PREPEND files "machine ${machine}")
  endif()
  list(JOIN files ", " files)
  message(STATUS "flagman: ${files}")
endfunction()

# Adds the target flagman_rules, which removes the stale objects when a rule file has changed.
# wrapper/state/rule_watch.hpp has the rest.
function(_flagman_watch_rules)
  # A project may set its build type without the cache, where the condition `config` would look.
  # Should someone delete the journal, CMake runs again and makes it anew.
  set(config "${CMAKE_BINARY_DIR}/.flagman/config")
  file(WRITE "${config}" "${CMAKE_BUILD_TYPE}\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${config}")
  get_property(users_project GLOBAL PROPERTY _FLAGMAN_USERS_PROJECT)
  set(ENV{FLAGMAN_PROJECT} "${users_project}")

  set(sweep "${FLAGMAN_EXECUTABLE}" rules stamp --build "${CMAKE_BINARY_DIR}")
  execute_process(COMMAND ${sweep} --source "${CMAKE_SOURCE_DIR}" COMMAND_ERROR_IS_FATAL ANY)
  add_custom_target(flagman_rules COMMAND ${sweep} COMMENT "Checking flagman's rules" VERBATIM)
  if(NOT CMAKE_GENERATOR MATCHES "Ninja")
    return()
  endif()

  # With no manifest to renew, nothing runs first, and dependency files have to name the rule files.
  if(CMAKE_SUPPRESS_REGENERATION)
    file(REMOVE "${CMAKE_BINARY_DIR}/.flagman/watched")
    return()
  endif()

  # Ninja looks at every file before it runs any command, unless that command serves its own
  # manifest. So the manifest gets an input that waits for flagman_rules and never changes.
  set(gate "${CMAKE_BINARY_DIR}/CMakeFiles/flagman-gate")
  file(CONFIGURE OUTPUT "${gate}" CONTENT "")
  add_custom_command(OUTPUT "${gate}" DEPENDS flagman_rules "${config}")
  add_custom_target(flagman_gate DEPENDS "${gate}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${gate}")
endfunction()

# Under make, a target's files are looked at only once the targets before it are done.
function(_flagman_wait_for_rules target)
  if(NOT CMAKE_GENERATOR MATCHES "Ninja")
    add_dependencies(${target} flagman_rules)
  endif()
endfunction()

# Adds flagman to the launchers of a scope, such as GLOBAL or TARGET NAME, that has its own.
function(_flagman_add_launchers)
  foreach(property RULE_LAUNCH_COMPILE RULE_LAUNCH_LINK)
    get_property(launcher ${ARGN} PROPERTY ${property})
    string(FIND "${launcher}" "\"${FLAGMAN_EXECUTABLE}\"" found)
    if(found GREATER -1)
      # A scope with no launcher of its own answers with that of the scope around it.
    elseif(launcher MATCHES "(cache|distcc|icecc)\"? *$")
      # Only behind flagman does a cache see what the rules did.
      set_property(${ARGN} PROPERTY ${property} "\"${FLAGMAN_EXECUTABLE}\" ${launcher}")
    elseif(launcher OR ARGV0 STREQUAL "GLOBAL")
      string(STRIP "${launcher} \"${FLAGMAN_EXECUTABLE}\"" launcher)
      set_property(${ARGN} PROPERTY ${property} "${launcher}")
    endif()
  endforeach()
endfunction()

# CMake's instrumentation overwrites the global launchers after the project has ended, so each
# directory gets them as its own. That would in turn shut it out, so where it is on, it goes in front.
function(_flagman_outlast_instrumentation directory)
  set(home "$ENV{CMAKE_CONFIG_DIR}")
  if(NOT home AND DEFINED ENV{XDG_CONFIG_HOME})
    set(home "$ENV{XDG_CONFIG_HOME}/cmake")
  elseif(NOT home)
    set(home "$ENV{HOME}/.config/cmake")
  endif()
  file(GLOB_RECURSE queries "${home}/instrumentation/v1/query/*.json"
       "${CMAKE_BINARY_DIR}/.cmake/instrumentation/v1/query/*.json")
  set(COMPILE "compile --output <OBJECT> --source <SOURCE>")
  set(LINK "link --output <TARGET>")
  foreach(step COMPILE LINK)
    get_property(global GLOBAL PROPERTY RULE_LAUNCH_${step})
    get_property(launcher DIRECTORY "${directory}" PROPERTY RULE_LAUNCH_${step})
    if(launcher STREQUAL global AND (queries OR "$ENV{CTEST_USE_INSTRUMENTATION}"))
      set(launcher "\"${CMAKE_CTEST_COMMAND}\" --instrument --command-type ${${step}} \
--target-name <TARGET_NAME> --config <CONFIG> --build-dir \"${CMAKE_BINARY_DIR}\" \
--language <LANGUAGE> -- ${launcher}")
    endif()
    set_property(DIRECTORY "${directory}" PROPERTY RULE_LAUNCH_${step} "${launcher}")
  endforeach()
endfunction()

function(_flagman_route_directory directory)
  _flagman_add_launchers(DIRECTORY "${directory}")
  if(CMAKE_VERSION VERSION_GREATER_EQUAL 4.3)
    _flagman_outlast_instrumentation("${directory}")
  endif()
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_property(type TARGET ${target} PROPERTY TYPE)
    if(type MATCHES "^(EXECUTABLE|(STATIC|SHARED|MODULE|OBJECT)_LIBRARY)$")
      _flagman_add_launchers(TARGET ${target})
      _flagman_wait_for_rules(${target})
    endif()
  endforeach()
  _flagman_route_sub_builds("${directory}" ${targets})
  get_property(subdirectories DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(subdirectory IN LISTS subdirectories)
    _flagman_route_directory("${subdirectory}")
  endforeach()
endfunction()

# The project's own deferred calls may set launchers too, so this one steps back until it is last.
function(_flagman_route_build round)
  cmake_language(DEFER GET_CALL_IDS waiting)
  if(waiting AND round LESS 10)
    math(EXPR round "${round} + 1")
    cmake_language(EVAL CODE "cmake_language(DEFER CALL _flagman_route_build ${round})")
    return()
  endif()
  _flagman_watch_rules()
  _flagman_add_launchers(GLOBAL)
  _flagman_route_directory("${CMAKE_SOURCE_DIR}")
endfunction()

include("${CMAKE_CURRENT_LIST_DIR}/flagman-sub-builds.cmake")
_flagman_load_rules()
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _flagman_route_build 0)
cmake_policy(POP)
