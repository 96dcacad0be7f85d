// Adds up two years of rain, and ends with 1 if any of it has gone missing.
#include "rainfall.hpp"

#include <cstdio>

int main() {
  constexpr int count = 1000016;
  constexpr float expected = 513;
  static float readings[count];
  read_gauge(readings, count);
  const float sum = total(readings, count);
  std::printf("%.2f mm of rain (%.2f in), at most %.0f mm a minute. Expected: %.2f mm.\n", sum,
              in_inches(sum), peak(readings, count), expected);
  return sum > expected - 0.01F && sum < expected + 0.01F ? 0 : 1;
}
