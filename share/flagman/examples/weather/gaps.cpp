#include "weather.hpp"

#include <cmath>

// A day without a reading is a NaN.
bool is_gap(double reading) {
  return std::isnan(reading);
}
