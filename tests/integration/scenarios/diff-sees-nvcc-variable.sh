#!/usr/bin/env bash
# Two builds that differ only by NVCC_APPEND_FLAGS differ.
set -eu
command -v nvcc > /dev/null || { echo "needs nvcc on PATH"; exit 77; }
mkdir -p a/.flagman b/.flagman
echo '__global__ void k(float* x) { *x /= 3; }' | tee a/k.cu > b/k.cu
(cd a && flagman nvcc -arch=sm_80 -c k.cu)
(cd b && NVCC_APPEND_FLAGS=--use_fast_math flagman nvcc -arch=sm_80 -c k.cu)
flagman diff a b > said || true
grep -E 'use_fast_math|use-fast-math' said
