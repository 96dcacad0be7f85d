# An ordinary project that knows nothing of flagman. Its rules are in flagman.toml.
cmake_minimum_required(VERSION 3.20)
project(hello LANGUAGES CXX)

option(HELLO_KOKKOS "Build the Kokkos program, if Kokkos is found" ON)
option(HELLO_CUDA "Build the CUDA program, if nvcc is found" ON)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-O2;-ffast-math>")

add_executable(hello hello.cpp)

if(HELLO_KOKKOS)
  find_package(Kokkos QUIET)
  if(Kokkos_FOUND)
    add_executable(gaps gaps.cpp)
    target_link_libraries(gaps PRIVATE Kokkos::kokkos)
    if(TARGET trilinos_kokkoscore) # Debian's target names an include directory that does not exist
      set_property(TARGET Kokkos::kokkos PROPERTY INTERFACE_INCLUDE_DIRECTORIES /usr/include/trilinos)
    endif()
  else()
    message(STATUS "No Kokkos, so gaps is not built; set Kokkos_ROOT to name one")
  endif()
endif()

if(HELLO_CUDA)
  find_program(CMAKE_CUDA_COMPILER nvcc)
  if(CMAKE_CUDA_COMPILER)
    enable_language(CUDA)
    add_executable(squares squares.cu)
  else()
    message(STATUS "No nvcc, so squares is not built")
  endif()
endif()
