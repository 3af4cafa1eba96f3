#include "device_trial.hpp"

#include <vector>

namespace ksscan::test {
namespace {

auto on_host(std::vector<std::byte>& bytes) {
  return Kokkos::View<char*, Kokkos::HostSpace>(reinterpret_cast<char*>(bytes.data()),
                                                bytes.size());
}

Bytes upload(std::vector<std::byte>& bytes) {
  const Bytes copy(Kokkos::view_alloc(Kokkos::WithoutInitializing, "buffer"), bytes.size());
  Kokkos::deep_copy(copy, on_host(bytes));
  return copy;
}

}  // namespace

Bytes junk_scratch(std::size_t bytes) {
  // Small numbers look the most like valid tags and tickets.
  std::vector<std::byte> junk(bytes + 3);
  const bool small = hash(0, bytes) % 2 == 0;
  for (std::size_t k = 0; k < junk.size(); ++k) {
    junk[k] = static_cast<std::byte>(small ? k % 4 == 0 : hash(bytes, k));
  }
  return Kokkos::subview(upload(junk), std::pair<std::size_t, std::size_t>(3, bytes + 3));
}

Kokkos::LayoutStride layout_of(const Geometry& geometry, int rank) {
  Kokkos::LayoutStride layout;
  for (int axis = 0; axis < rank; ++axis) {
    const bool own = axis < std::ssize(geometry.extents);
    layout.dimension[axis] = own ? geometry.extents[axis] : 1;
    layout.stride[axis] = own ? geometry.strides[axis] : 2 * geometry.end;
  }
  return layout;
}

DeviceTrial::DeviceTrial(Trial& trial)
    : host(trial),
      out(upload(trial.out.actual)),
      in(trial.scan.in_place ? out : upload(trial.in.actual)),
      init(upload(trial.init.actual)),
      total(upload(trial.total.actual)),
      saw_junk("saw_junk") {}

void DeviceTrial::copy_back() const {
  Kokkos::deep_copy(on_host(host.out.actual), out);
  if (!host.scan.in_place) Kokkos::deep_copy(on_host(host.in.actual), in);
  Kokkos::deep_copy(on_host(host.init.actual), init);
  Kokkos::deep_copy(on_host(host.total.actual), total);
  Kokkos::deep_copy(host.saw_junk, saw_junk);
}

}  // namespace ksscan::test
