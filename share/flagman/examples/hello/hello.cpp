// Needs nothing but a C++ compiler: flagman g++ hello.cpp -o hello
#include <cstdio>

#ifndef GREETING
#define GREETING "Hello. No rule has touched this program."
#endif

int main() {
  std::puts(GREETING);
}
