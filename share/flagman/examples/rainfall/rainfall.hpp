#pragma once

// Fills `readings` with the rain of each minute, in millimetres.
void read_gauge(float* readings, int count);

float peak(const float* readings, int count);
float total(const float* readings, int count);
float in_inches(float millimetres);
