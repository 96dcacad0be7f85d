# shellcheck shell=bash
# Ninja is idle after a build, and rebuilds when a host-only or a device-only header changes.

: > host.h; : > device.h
cuda_program $'#ifdef __CUDA_ARCH__\n#include "device.h"\n#else\n#include "host.h"\n#endif' '' > main.cpp
cat > build.ninja <<'END'
rule cxx
  command = "$$NVCC_WRAPPER" -arch=sm_80 -MD -MT $out -MF $out.d -o $out -c $in
  depfile = $out.d
  deps = gcc
build main.o: cxx main.cpp
END
ninja
for h in host.h device.h; do
  ninja -n > plan.txt; grep -q 'no work' plan.txt
  touch -d '+1 minute' $h; ninja -n > plan.txt; grep -q main.o plan.txt
  touch -d '-1 hour' $h
done
