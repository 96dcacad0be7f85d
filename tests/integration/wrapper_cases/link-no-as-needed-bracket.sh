# shellcheck shell=bash
# A library between --no-as-needed and --as-needed stays a dependency though no symbol of it is used.

printf '#include <cstdio>\nstatic int reg = printf("plugin ");\n' | g++ -x c++ -shared -fPIC - -o libplugin.so
host_main_object '' 'printf("main");'
"$NVCC_WRAPPER" -arch=sm_80 main.o -L. -Wl,--no-as-needed -lplugin -Wl,--as-needed -o app
same "$(LD_LIBRARY_PATH=. ./app)" 'plugin main'
