#include "rainfall.hpp"

// Kahan's sum carries the rounding error of each step over to the next. In exact arithmetic that
// error is zero, so a compiler that may reorder sums removes it.
float total(const float* readings, int count) {
  float sum = 0;
  float error = 0;
  for (int i = 0; i < count; ++i) {
    const float corrected = readings[i] - error;
    const float next = sum + corrected;
    error = (next - sum) - corrected;
    sum = next;
  }
  return sum;
}
