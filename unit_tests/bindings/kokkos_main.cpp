// The C tests in a Kokkos program: on its default back end, and on the host once it has finalised.
#include <Kokkos_Core.hpp>

#include <cstdlib>
#include <string_view>
#include <vector>

#include "c_suite.h"

namespace {

// With a `mistake`, it makes only that.
int test_default_backend(std::string_view mistake) {
  const auto exec = Kokkos::Experimental::partition_space(Kokkos::DefaultExecutionSpace(),
                                                          std::vector<int>{1})[0];
  Device device{KSSCAN_HOST, nullptr,
                [](std::size_t bytes) { return Kokkos::kokkos_malloc<Kokkos::SharedSpace>(bytes); },
                [](void* data) { Kokkos::kokkos_free<Kokkos::SharedSpace>(data); },
                [] { Kokkos::fence(); }};
#if defined(KOKKOS_ENABLE_CUDA)
  device.backend = KSSCAN_CUDA;
  device.stream = exec.cuda_stream();
#elif defined(KOKKOS_ENABLE_HIP)
  device.backend = KSSCAN_HIP;
  device.stream = exec.hip_stream();
#endif
  if (!mistake.empty()) return test_data_error(&device, mistake == "segments");
  return test_results(&device) + test_options(&device) + test_refusals(&device) +
         test_values(&device);
}

}  // namespace

int main(int argc, char* argv[]) {
  Kokkos::initialize(argc, argv);
  const int failures = test_default_backend(argc > 1 ? argv[1] : "");
  Kokkos::finalize();
  const Device host{KSSCAN_HOST, nullptr, std::malloc, std::free, [] {}};
  return failures + test_refusals(&host) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
