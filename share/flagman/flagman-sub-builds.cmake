# The part of flagman.cmake that carries the rules into each ExternalProject.
#
# A sub-build that CMake configures is given flagman.cmake in its turn. One with commands of its own
# runs them as `flagman record` would. Both record into the journal of the outermost build.

# In a sub-build, this link leads flagman to the rules and the journal of the build around it.
file(MAKE_DIRECTORY "${CMAKE_BINARY_DIR}/.flagman")
if(FLAGMAN_OUTER_BUILD AND NOT FLAGMAN_OUTER_BUILD STREQUAL CMAKE_BINARY_DIR)
  file(CREATE_LINK "${FLAGMAN_OUTER_BUILD}" "${CMAKE_BINARY_DIR}/.flagman/outer" SYMBOLIC)
else()
  file(REMOVE "${CMAKE_BINARY_DIR}/.flagman/outer")
endif()

# Sets OUT to the journal of the outermost build.
function(_flagman_journal out)
  set(journal "${CMAKE_BINARY_DIR}/.flagman")
  while(IS_SYMLINK "${journal}/outer")
    file(READ_SYMLINK "${journal}/outer" outer)
    set(journal "${outer}/.flagman")
  endwhile()
  set(${out} "${journal}" PARENT_SCOPE)
endfunction()

# Sets OUT to whether TARGET is an ExternalProject that builds something.
function(_flagman_is_sub_build out target)
  get_property(is_external TARGET ${target} PROPERTY _EP_IS_EXTERNAL_PROJECT)
  get_property(has_command TARGET ${target} PROPERTY _EP_BUILD_COMMAND SET)
  get_property(command TARGET ${target} PROPERTY _EP_BUILD_COMMAND)
  if(is_external AND (command OR NOT has_command))
    set(${out} TRUE PARENT_SCOPE)
  else()
    set(${out} FALSE PARENT_SCOPE)
  endif()
endfunction()

# A sub-build that has finished is not entered again, unless a file that its step depends on changes.
# flagman touches this one when it has removed stale objects.
function(_flagman_rebuild_with_rules target)
  _flagman_is_sub_build(is_sub_build ${target})
  if(is_sub_build)
    # ExternalProject_Add_StepDependencies takes a file for a target if the step has a target.
    _ep_get_step_stampfile(${target} build step)
    _flagman_journal(journal)
    add_custom_command(OUTPUT "${step}" APPEND DEPENDS "${journal}/rules.stamp")
  endif()
endfunction()

# The links on PATH cannot catch a compiler that is named by its path, as in CC=/usr/bin/gcc.
function(_flagman_lead_named_compilers target)
  set(module "-C${CMAKE_CURRENT_FUNCTION_LIST_DIR}/flagman.cmake"
             "-DFLAGMAN_OUTER_BUILD:PATH=${CMAKE_BINARY_DIR}")
  set(compilers ${CMAKE_C_COMPILER} ${CMAKE_CXX_COMPILER} ${CMAKE_Fortran_COMPILER})
  foreach(property _EP_CONFIGURE_COMMAND _EP_BUILD_COMMAND _EP_INSTALL_COMMAND)
    get_property(command TARGET ${target} PROPERTY ${property})
    if(command AND NOT command MATCHES "flagman( |;|$|\\.cmake|-c|-fc)")
      # Within the text of `sh -c`, then as an argument, and then as the command itself.
      string(REGEX REPLACE " (CC|CXX|FC|F77|F90)=(/[^ ;'\"]+)" " \\1='${FLAGMAN_EXECUTABLE} \\2'"
             command "${command}")
      string(REGEX REPLACE "(^|;)(CC|CXX|FC|F77|F90)=/" "\\1\\2=${FLAGMAN_EXECUTABLE} /"
             command "${command}")
      list(GET command 0 program)
      if(program IN_LIST compilers)
        list(PREPEND command "${FLAGMAN_EXECUTABLE}")
      endif()
      string(REGEX REPLACE ";(-DCMAKE_[A-Za-z]+_COMPILER(:[A-Z]+)?=/)" ";${module};\\1"
             command "${command}")
      set_property(TARGET ${target} PROPERTY ${property} "${command}")
    endif()
  endforeach()
endfunction()

# ExternalProject_Add has no hook, and a function wrapped around it would change the policies that it
# reads from its caller. But from CMake 3.19 to 4.4 it sets the variable cmd_set, which this watches,
# after it has stored its arguments and before it makes the configure command of them. Its own
# variable `name` is the target.
function(_flagman_adopt_external_project variable access)
  if(NOT access STREQUAL "MODIFIED_ACCESS" OR NOT TARGET "${name}" OR
     NOT COMMAND _ep_get_step_stampfile)
    return()
  endif()
  get_property(is_external TARGET ${name} PROPERTY _EP_IS_EXTERNAL_PROJECT)
  get_property(is_adopted TARGET ${name} PROPERTY _FLAGMAN_ADOPTED)
  if(is_external AND NOT is_adopted)
    set_property(TARGET ${name} PROPERTY _FLAGMAN_ADOPTED TRUE)
    get_property(has_own_configure TARGET ${name} PROPERTY _EP_CONFIGURE_COMMAND SET)
    if(NOT has_own_configure)
      set_property(TARGET ${name} APPEND PROPERTY _EP_CMAKE_ARGS
                   "-C${CMAKE_CURRENT_FUNCTION_LIST_DIR}/flagman.cmake"
                   "-DFLAGMAN_OUTER_BUILD:PATH=${CMAKE_BINARY_DIR}")
    else()
      _flagman_lead_named_compilers(${name})
    endif()
    # Only the directory that adds a step can add to it.
    cmake_language(EVAL CODE "cmake_language(DEFER CALL _flagman_rebuild_with_rules [[${name}]])")
  endif()
endfunction()

# Sets OUT to TEXT as one word of the shell.
function(_flagman_shell_quote out text)
  string(REPLACE "'" "'\\''" text "${text}")
  set(${out} "'${text}'" PARENT_SCOPE)
endfunction()

# Sets OUT to the lines of a script that put the links of `flagman record` on the PATH of every
# command that runs in the binary directory of TARGET.
function(_flagman_environment_for out target)
  execute_process(COMMAND "${FLAGMAN_EXECUTABLE}" record -- true
                  WORKING_DIRECTORY "${CMAKE_BINARY_DIR}" ERROR_QUIET)
  _flagman_shell_quote(links "${CMAKE_BINARY_DIR}/.flagman/bin")
  _flagman_journal(journal)
  get_property(project GLOBAL PROPERTY _FLAGMAN_PROJECT_FILE)
  if(NOT project)
    set(project "${CMAKE_SOURCE_DIR}")
  endif()
  get_property(directory TARGET ${target} PROPERTY _EP_BINARY_DIR)
  foreach(name journal project directory)
    _flagman_shell_quote(${name} "${${name}}")
  endforeach()
  set(${out} "if [ . -ef ${directory} ]; then
  export PATH=${links}:\"$PATH\" FLAGMAN_RECORD_DIR=${journal} FLAGMAN_SWEPT=1
  # The file may have gone since CMake ran.
  if [ -e ${project} ]; then export FLAGMAN_PROJECT=${project}; fi
fi
" PARENT_SCOPE)
endfunction()

# For a project that could not be adopted.
function(_flagman_warn_of_named_compilers target)
  set(commands "")
  foreach(property CONFIGURE_COMMAND BUILD_COMMAND CMAKE_ARGS CMAKE_CACHE_ARGS)
    get_property(command TARGET ${target} PROPERTY _EP_${property})
    list(APPEND commands ${command})
  endforeach()
  foreach(word IN LISTS commands)
    if(word MATCHES "^(CC|CXX|FC|F77|F90|-DCMAKE_[A-Za-z]+_COMPILER(:[A-Z]+)?)=/" AND
       NOT commands MATCHES "flagman( |;|$|\\.cmake)")
      message(WARNING
        "flagman's rules will not reach the ExternalProject ${target}, which names a compiler by "
        "its path: ${word}. Put \"${FLAGMAN_EXECUTABLE}\" in front of the compiler, or give CMake "
        "-C ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/flagman.cmake -DFLAGMAN_OUTER_BUILD=${CMAKE_BINARY_DIR}")
      return()
    endif()
  endforeach()
endfunction()

# For the targets of DIRECTORY, once the project has had its say.
function(_flagman_route_sub_builds directory)
  if(DEFINED FLAGMAN_SUB_BUILDS AND NOT FLAGMAN_SUB_BUILDS)
    return()
  endif()
  set(script "")
  foreach(target IN LISTS ARGN)
    _flagman_is_sub_build(is_sub_build ${target})
    if(NOT is_sub_build)
      continue()
    endif()
    _flagman_wait_for_rules(${target})
    if(TARGET ${target}-build)
      _flagman_wait_for_rules(${target}-build)
    endif()
    get_property(is_adopted TARGET ${target} PROPERTY _FLAGMAN_ADOPTED)
    if(NOT is_adopted)
      message(WARNING "An edit to flagman's rules will not rebuild the ExternalProject ${target}, "
                      "unless it has BUILD_ALWAYS.")
      _flagman_warn_of_named_compilers(${target})
    endif()
    get_property(has_own_configure TARGET ${target} PROPERTY _EP_CONFIGURE_COMMAND SET)
    if(has_own_configure OR NOT is_adopted)
      _flagman_environment_for(lines ${target})
      string(APPEND script "${lines}")
    endif()
  endforeach()
  if(script)
    get_property(binary_directory DIRECTORY "${directory}" PROPERTY BINARY_DIR)
    set(path "${binary_directory}/CMakeFiles/flagman-sub-builds.sh")
    file(WRITE "${path}" "${script}")
    _flagman_shell_quote(path "${path}")
    get_property(launcher DIRECTORY "${directory}" PROPERTY RULE_LAUNCH_CUSTOM)
    set_property(DIRECTORY "${directory}" PROPERTY RULE_LAUNCH_CUSTOM ". ${path} && ${launcher}")
  endif()
endfunction()

if(NOT DEFINED FLAGMAN_SUB_BUILDS OR FLAGMAN_SUB_BUILDS)
  variable_watch(cmd_set _flagman_adopt_external_project)
endif()
