# shellcheck shell=bash
# --host-only hands -Wl, options and libraries to the host compiler intact and in order.

mkdir lib; echo 'int six() { return 6; }' | g++ -x c++ -shared -fPIC - -o lib/libsix.so
printf '#include <cstdio>\nint six();\nint main() { printf("%%d", six()); }\n' > main.cpp
"$NVCC_WRAPPER" --host-only -Wall -Wextra main.cpp -Llib -lsix "-Wl,-rpath,$PWD/lib" -o app
same "$(./app)" 6
