// Loads each plugin that is named, scans with it, and unloads it before Kokkos::finalize.
#include <dlfcn.h>
#include <Kokkos_Core.hpp>

#include <iostream>
#include <vector>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos;
  constexpr int n = 1'000'000;
  int failures = 0;
  std::vector<void*> plugins;
  for (int k = 1; k < argc; ++k) {
    void* const plugin = plugins.emplace_back(dlopen(argv[k], RTLD_NOW | RTLD_LOCAL));
    if (plugin == nullptr) return std::cerr << dlerror() << '\n', 1;
    failures += reinterpret_cast<int (*)(int)>(dlsym(plugin, "count_to"))(n) != n;
  }
  for (void* plugin : plugins) failures += dlclose(plugin) != 0;
  return failures;
}
