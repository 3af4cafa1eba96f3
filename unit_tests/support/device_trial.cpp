#include "device_trial.hpp"

#include <algorithm>
#include <bit>
#include <vector>

namespace ksscan::test {
namespace {

using HostBytes = Kokkos::View<char*, Kokkos::HostSpace>;

// Its copies are queued, and each step below waits once.
using Exec = Kokkos::DefaultExecutionSpace;

HostBytes on_host(std::vector<std::byte>& bytes) {
  return HostBytes(reinterpret_cast<char*>(bytes.data()), bytes.size());
}

HostBytes on_host(int& flag) { return HostBytes(reinterpret_cast<char*>(&flag), sizeof(flag)); }

Bytes allocate(std::size_t size) {
  return Bytes(Kokkos::view_alloc(Kokkos::WithoutInitializing, "buffer"), size);
}

Bytes take_from_pool(std::size_t size) {
  static std::vector<Bytes> pool;
  if (pool.empty()) Kokkos::push_finalize_hook([] { pool.clear(); });
  const std::size_t capacity = std::bit_ceil(size);
  auto idle = std::ranges::find_if(
      pool, [&](const Bytes& bytes) { return bytes.size() == capacity && bytes.use_count() == 1; });
  if (idle == pool.end()) idle = pool.insert(pool.end(), allocate(capacity));
  return Kokkos::subview(*idle, std::pair<std::size_t, std::size_t>(0, size));
}

Bytes upload(const HostBytes& bytes) {
  const Bytes copy = reuse_buffers ? take_from_pool(bytes.size()) : allocate(bytes.size());
  Kokkos::deep_copy(Exec(), copy, bytes);
  return copy;
}

}  // namespace

bool reuse_buffers = !Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

Bytes junk_scratch(std::size_t bytes) {
  // Small numbers look the most like valid tags and tickets.
  std::vector<std::byte> junk(bytes + 3);
  const bool small = hash(0, bytes) % 2 == 0;
  for (std::size_t k = 0; k < junk.size(); ++k) {
    junk[k] = static_cast<std::byte>(small ? k % 4 == 0 : hash(bytes, k));
  }
  const Bytes copy = upload(on_host(junk));
  Exec().fence();
  return Kokkos::subview(copy, std::pair<std::size_t, std::size_t>(3, bytes + 3));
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
      out(upload(on_host(trial.out.actual))),
      in(trial.scan.in_place ? out : upload(on_host(trial.in.actual))),
      init(upload(on_host(trial.init.actual))),
      total(upload(on_host(trial.total.actual))),
      saw_junk(upload(on_host(trial.saw_junk))) {
  Exec().fence();
}

void DeviceTrial::copy_back() const {
  Kokkos::fence();
  Kokkos::deep_copy(Exec(), on_host(host.out.actual), out);
  if (!host.scan.in_place) Kokkos::deep_copy(Exec(), on_host(host.in.actual), in);
  Kokkos::deep_copy(Exec(), on_host(host.init.actual), init);
  Kokkos::deep_copy(Exec(), on_host(host.total.actual), total);
  Kokkos::deep_copy(Exec(), on_host(host.saw_junk), saw_junk);
  Exec().fence();
}

}  // namespace ksscan::test
