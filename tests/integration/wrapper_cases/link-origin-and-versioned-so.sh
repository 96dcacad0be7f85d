# shellcheck shell=bash disable=SC2016
# A libx.so.1.2 input links and a $ORIGIN run path lets the moved tree run.

mkdir -p tree/lib tree/bin
echo 'int four() { return 4; }' | g++ -x c++ -shared -fPIC - -Wl,-soname,libfour.so.1.2 -o tree/lib/libfour.so.1.2
host_main_object 'int four();' 'printf("%d", four());'
"$NVCC_WRAPPER" -arch=sm_80 main.o tree/lib/libfour.so.1.2 '-Wl,-rpath,$ORIGIN/../lib' -o tree/bin/app
mv tree moved
same "$(moved/bin/app)" 4
