#include "rainfall.hpp"

float peak(const float* readings, int count) {
  float highest = 0;
  for (int i = 0; i < count; ++i) {
    highest = readings[i] > highest ? readings[i] : highest;
  }
  return highest;
}
