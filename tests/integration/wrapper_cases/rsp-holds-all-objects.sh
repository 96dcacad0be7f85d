# shellcheck shell=bash
# A link whose only inputs are inside an @file succeeds.

echo 'int part() { return 5; }' > part.cpp; g++ -c part.cpp
host_main_object 'int part();' 'printf("%d", part());'
echo 'main.o part.o' > objects1.rsp
"$NVCC_WRAPPER" -arch=sm_80 @objects1.rsp -o app
same "$(./app)" 5
