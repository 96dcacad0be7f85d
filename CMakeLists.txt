cmake_minimum_required(VERSION 3.20)
project(
  flagman
  VERSION 1.8.0
  DESCRIPTION "A compiler launcher for GPU and MPI builds on supercomputers"
  LANGUAGES C CXX) # LLVM's package runs checks in C

option(FLAGMAN_STATIC "Link statically, which more than halves the cost of a launch" ON)
option(FLAGMAN_WERROR "Treat warnings as errors" OFF)
option(FLAGMAN_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(FLAGMAN_TESTS "Build the unit tests, which need Catch2" OFF)
option(FLAGMAN_FUZZ "Build the fuzz targets, which need Clang" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}") # a launch pays for size
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(EXPAT REQUIRED)
find_package(fmt REQUIRED)
find_package(LibArchive REQUIRED)
find_package(tomlplusplus REQUIRED)
# Since mid-2023 RE2 needs Abseil, and only its package knows which parts. An older one may have none.
find_path(RE2_INCLUDE_DIR re2/set.h REQUIRED)
file(STRINGS ${RE2_INCLUDE_DIR}/re2/re2.h re2_needs_abseil REGEX "#include .absl/")
if(re2_needs_abseil)
  find_package(re2 REQUIRED CONFIG)
  set(RE2_LIBRARY re2::re2)
elseif(FLAGMAN_STATIC)
  find_library(RE2_LIBRARY libre2.a REQUIRED)
else()
  find_library(RE2_LIBRARY re2 REQUIRED)
endif()
# Debian keeps each LLVM apart. The newest is taken unless LLVM_DIR names one.
file(GLOB llvm_roots ${CMAKE_SYSROOT}/usr/lib/llvm-*)
list(SORT llvm_roots COMPARE NATURAL ORDER DESCENDING)
find_package(LLVM REQUIRED CONFIG PATHS ${llvm_roots})
if(LLVM_VERSION_MAJOR LESS 14)
  message(FATAL_ERROR "flagman needs LLVM 14 or newer, and ${LLVM_DIR} is ${LLVM_PACKAGE_VERSION}")
endif()

add_subdirectory(wrapper)
add_subdirectory(share)
include(share/packaging/packages.cmake)
if(FLAGMAN_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
if(FLAGMAN_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
