#include "weather.hpp"

double total_of(const double* millimetres) {
  double total = 0;
  for (int day = 0; day < k_days; ++day) {
    if (!is_gap(millimetres[day])) {
      total += millimetres[day];
    }
  }
  return total;
}
