#!/usr/bin/env bash
# A C++20 Kokkos CUDA project without modules builds under Ninja with CMake 3.28 and GCC 14, which scan each source.
# These are CMake's two commands. They succeed, or the failure tells the user to turn CMAKE_CXX_SCAN_FOR_MODULES off.
# The host compiler is a stand-in for GCC 14, which refuses -fdeps-* unless it also writes make's dependencies.
# shellcheck disable=SC2016
set -eu
mkdir bin
cat > bin/g++ <<END
#!/usr/bin/env bash
kept=() scan= make= file= target=
for word; do
  case \$word in
    -fdeps-file=*) scan=1 file=\${word#*=} ;;
    -fdeps-target=*) scan=1 target=\${word#*=} ;;
    -fdeps-format=*) scan=1 ;;
    -fmodules-ts | -fmodule-mapper=*) ;;
    -M | -MM | -MD | -MMD) make=1 kept+=("\$word") ;;
    *) kept+=("\$word") ;;
  esac
done
if [ "\$scan" ] && [ ! "\$make" ]; then
  echo "cc1plus: error: to generate dependencies you must specify either '-M' or '-MM'" >&2
  exit 1
fi
[ ! "\$file" ] || echo "{\"rules\": [{\"primary-output\": \"\$target\"}], \"version\": 0, \"revision\": 0}" > "\$file"
exec $(command -v g++) "\${kept[@]}"
END
chmod +x bin/g++
export NVCC_WRAPPER_DEFAULT_COMPILER=$PWD/bin/g++
printf '#ifndef __CUDACC__\n#error not CUDA\n#endif\n__global__ void k() {}\n' > a.cpp
echo '$root .' > a.modmap
step() {
  "$PREFIX/libexec/flagman/nvcc_wrapper" -DKOKKOS_DEPENDENCE -std=c++20 -arch=sm_80 "$@" > log 2>&1 && return
  cat log
  if { cat log; flagman why log || true; } | grep -q SCAN_FOR_MODULES; then exit 0; fi
  exit 1
}
step -E -x c++ a.cpp -MT a.ddi -MD -MF a.ddi.d -fmodules-ts -fdeps-file=a.ddi -fdeps-target=a.o \
  -fdeps-format=p1689r5 -o a.ddi.i
grep -q '"a.o"' a.ddi
test -s a.ddi.d
step -MD -MT a.o -MF a.o.d -fmodules-ts -fmodule-mapper=a.modmap -MD -fdeps-format=p1689r5 -x c++ -o a.o -c a.cpp
readelf -SW a.o | grep -q nv_fatbin
