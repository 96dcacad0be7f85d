#include "rainfall.hpp"

float in_inches(float millimetres) {
  return millimetres / 25.4F;
}
