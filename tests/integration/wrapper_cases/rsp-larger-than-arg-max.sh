# shellcheck shell=bash
# An @file of about 2.5 MB, more than a command line usually holds, links.

host_main_object 'int tail_part();' 'printf("%d", tail_part());'
echo 'int tail_part() { return 8; }' > tail.cpp; g++ -c tail.cpp
g++ -x c++ -c /dev/null -o pad.o
long=$(printf './%.0s' {1..900})pad.o
{ echo main.o; for _ in {1..1400}; do echo "$long"; done; echo tail.o; } > big.rsp
"$NVCC_WRAPPER" -arch=sm_80 @big.rsp -o app
same "$(./app)" 8
