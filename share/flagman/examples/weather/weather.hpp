#pragma once

constexpr int k_days = 7;

extern "C" void read_week(double* millimetres);
bool is_gap(double reading);
double total_of(const double* millimetres);
