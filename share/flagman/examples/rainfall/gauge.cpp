#include "rainfall.hpp"

// A cloudburst, and then drizzle for ever.
void read_gauge(float* readings, int count) {
  for (int i = 0; i < count; ++i) {
    readings[i] = i < 16 ? 32.0F : 0.000001F;
  }
}
