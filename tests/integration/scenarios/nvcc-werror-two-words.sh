#!/usr/bin/env bash
# nvcc's -Werror takes its kind as the next word.
set -eu
command -v nvcc > /dev/null || { echo "needs nvcc on PATH"; exit 77; }
mkdir .flagman; echo '__global__ void k() {}' > k.cu
flagman nvcc -arch=sm_80 -Werror all-warnings -c k.cu
flagman explain nvcc -Werror all-warnings -c k.cu
flagman audit .
