# shellcheck shell=bash
# A later -U cancels an earlier -D, so -DNDEBUG -UNDEBUG turns assertions back on.

cuda_program $'#ifdef NDEBUG\n#define STATE "off"\n#else\n#define STATE "on"\n#endif' 'printf(STATE);' > main.cpp
"$NVCC_WRAPPER" -arch=sm_80 -DNDEBUG -UNDEBUG main.cpp -o app
same "$(./app)" on
