# shellcheck shell=bash disable=SC2016
# A dollar sign in a macro reaches the program and is not expanded by nvcc's inner shell.

cuda_program '' 'printf("%s", WHERE);' > main.cpp
SITE=wrong "$NVCC_WRAPPER" -arch=sm_80 '-DWHERE="$SITE/data"' main.cpp -o app
same "$(./app)" '$SITE/data'
