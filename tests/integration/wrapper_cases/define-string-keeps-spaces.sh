# shellcheck shell=bash
# A string macro keeps every space it was given.

cuda_program '' 'printf("[%s]", BANNER);' > main.cpp
"$NVCC_WRAPPER" -arch=sm_80 '-DBANNER="ocean  model v2"' main.cpp -o app
same "$(./app)" '[ocean  model v2]'
