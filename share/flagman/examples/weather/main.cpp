// Adds up a week of rainfall, and ends with 1 if the answer is wrong.
#include "weather.hpp"

#include <cstdio>

int main() {
  double millimetres[k_days];
  read_week(millimetres);
  const double total = total_of(millimetres);
  std::printf("%g mm of rain fell this week.\n", total);
  return static_cast<int>(total) == 21 ? 0 : 1;
}
