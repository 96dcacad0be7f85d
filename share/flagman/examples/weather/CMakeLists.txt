# The tutorial's project. It has two faults on purpose, and no rules yet.
cmake_minimum_required(VERSION 3.20)
project(weather LANGUAGES CXX Fortran)

add_compile_options(-O2 -ffast-math)
add_executable(weather main.cpp gaps.cpp total.cpp readings.f90 copy.f90)
