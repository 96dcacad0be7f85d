# shellcheck shell=bash
# Commas in a macro's value or parameter list do not split the definition.

cuda_program '' 'int d[] = {DIMS}; printf("%d %d %s", d[2], ADD(4, 5), CSV);' > main.cpp
"$NVCC_WRAPPER" -arch=sm_80 -DDIMS=2,4,8 '-DADD(a,b)=((a)+(b))' '-DCSV="x,y"' main.cpp -o app
same "$(./app)" '8 9 x,y'
