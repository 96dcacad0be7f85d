# shellcheck shell=bash
# -dumpversion and -dumpmachine answer as the host compiler does.

same "$("$NVCC_WRAPPER" -arch=sm_80 -dumpversion)" "$(g++ -dumpversion)"
same "$("$NVCC_WRAPPER" -arch=sm_80 -dumpmachine)" "$(g++ -dumpmachine)"
