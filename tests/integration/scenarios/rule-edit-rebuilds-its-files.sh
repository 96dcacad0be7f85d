#!/usr/bin/env bash
# After an edit to the rules, the compiler runs only for the files whose command changed.
# shellcheck disable=SC2094 # the g++ that is read is the one on PATH
set -eu
cat > gaps.cpp <<END
bool missing(double x) { return x != x; }
END
cat > main.cpp <<END
#include <cstdlib>
bool missing(double);
int main() { return missing(std::strtod("nan", nullptr)) ? 0 : 1; }
END
cat > flagman.toml <<END
format = 1
[[rule]]
id = "keep-nans"
why = "This file tests for NaN."
when = { source = "**/gaps.cpp" }
remove = ["-ffast-math"]
END
cat > g++ <<END
#!/bin/sh
case " \$* " in *" -c "*) echo "\$*" >> "$PWD/compiled" ;; esac
exec $(command -v g++) "\$@"
END
chmod +x g++
cat > CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.19)
project(app CXX)
add_executable(app main.cpp gaps.cpp)
END
cmake -C "$PREFIX/share/flagman/flagman.cmake" -G "Ninja" -B build -DCMAKE_CXX_COMPILER="$PWD/g++" -DCMAKE_CXX_FLAGS="-O2 -ffast-math"
cmake --build build
rebuild() { : > compiled; cmake --build build; test "$(grep -o '[a-z]*\.cpp$' compiled | xargs)" = "$1"; }
sleep 1; echo '# A comment.' >> flagman.toml
rebuild ""
sleep 1; echo 'define = ["MORE"]' >> flagman.toml
rebuild gaps.cpp
rebuild ""
