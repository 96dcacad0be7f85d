# A program that is right at -O2 and wrong at -Ofast, for `flagman bisect` to work on.
cmake_minimum_required(VERSION 3.20)
project(rainfall LANGUAGES CXX)

add_compile_options(-Ofast)
add_executable(rainfall main.cpp gauge.cpp peak.cpp total.cpp units.cpp)
