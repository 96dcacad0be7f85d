# shellcheck shell=bash
# A CMake/Ninja build with forced response files, which hide the marker, is still compiled as CUDA.

cuda_program '' 'printf("ok");' > main.cpp
cat > CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(p CXX)
foreach(step COMPILE LINK)
  set_property(GLOBAL PROPERTY RULE_LAUNCH_${step} "\"$ENV{KOKKOS_LAUNCH}\" \"$ENV{NVCC_WRAPPER}\" ${CMAKE_CXX_COMPILER}")
endforeach()
add_executable(app main.cpp)
target_compile_options(app PRIVATE -DKOKKOS_DEPENDENCE -arch=sm_80)
target_link_options(app PRIVATE -DKOKKOS_DEPENDENCE -arch=sm_80)
END
cmake -S . -B b -G Ninja -DCMAKE_CXX_COMPILER=g++ -DCMAKE_NINJA_FORCE_RESPONSE_FILE=ON --no-warn-unused-cli > /dev/null
ninja -C b
same "$(b/app)" ok
