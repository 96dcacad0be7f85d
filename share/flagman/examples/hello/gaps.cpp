// Counts the gaps in a series of readings. A gap is a NaN, and -ffast-math lets the compiler assume
// that there are none, so the count is right only under the rule keep-nans.
#include <cmath>
#include <cstdio>

#include <Kokkos_Core.hpp>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  constexpr int size = 1000;
  constexpr int spacing = 100;

  const Kokkos::View<double*> readings("readings", size);
  const auto on_host = Kokkos::create_mirror_view(readings);
  for (int i = 0; i < size; ++i) {
    on_host(i) = i % spacing == 0 ? std::nan("") : 1.0;
  }
  Kokkos::deep_copy(readings, on_host);

  int gaps = 0;
  Kokkos::parallel_reduce(
      "count gaps", size,
      KOKKOS_LAMBDA(int i, int& count) { count += std::isnan(readings(i)) ? 1 : 0; }, gaps);
  std::printf("Kokkos on %s found %d of %d gaps.\n", Kokkos::DefaultExecutionSpace::name(), gaps,
              size / spacing);
  return gaps == size / spacing ? 0 : 1;
}
