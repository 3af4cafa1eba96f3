// The peers of the everyday scans, and a case that races ksscan against them.
#pragma once

#include "cases/everyday/everyday.hpp"
#include "peers/peer.hpp"

#if defined(KOKKOS_ENABLE_CUDA)
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "peers/vendor.hpp"
#endif

namespace bench {

template <class In, class Out, class Op, class Acc>
struct LoopOverLine {
  MeshScan<In, Out, Op, Acc> job;

  KOKKOS_FUNCTION void operator()(Index line) const {
    const Mesh& mesh = job.mesh;
    const Index first = line / mesh.step() * mesh.step() * mesh.length() + line % mesh.step();
    const In* const in = job.in + mesh.offset(mesh.in, first);
    Out* const out = job.out + mesh.offset(mesh.out, first);
    const Index from = mesh.in.stride[mesh.axis], to = mesh.out.stride[mesh.axis];
    auto running = static_cast<Acc>(*in);
    *out = static_cast<Out>(running);
    for (Index k = 1, length = mesh.length(); k < length; ++k) {
      running = Op{}(running, static_cast<Acc>(in[k * from]));
      out[k * to] = static_cast<Out>(running);
    }
  }
};

// Strided lines advance together, so that memory is read in order.
template <class In, class Out, class Op, class Acc>
void scan_serially(const MeshScan<In, Out, Op, Acc>& job) {
  const Mesh& mesh = job.mesh;
  if (mesh.axis == Mesh::rank - 1) {
    for (Index line = 0; line < mesh.lines(); ++line) LoopOverLine<In, Out, Op, Acc>{job}(line);
    return;
  }
  for (Index cell = 0; cell < mesh.cells(); cell += mesh.extent[3]) {
    const In* const in = job.in + mesh.offset(mesh.in, cell);
    Out* const out = job.out + mesh.offset(mesh.out, cell);
    const Out* const above = mesh.position(cell) > 0 ? out - mesh.out.stride[mesh.axis] : nullptr;
    for (Index k = 0; k < mesh.extent[3]; ++k) {
      const auto x = static_cast<Acc>(in[k]);
      out[k] = static_cast<Out>(above ? Op{}(static_cast<Acc>(above[k]), x) : x);
    }
  }
}

template <class In, class Out, class Op, class Acc>
struct LineBody {
  using value_type = Acc;

  const In* in;
  Out* out;
  Acc identity;

  KOKKOS_FUNCTION void init(Acc& value) const { value = identity; }
  KOKKOS_FUNCTION void join(Acc& earlier, const Acc& later) const {
    earlier = Op{}(earlier, later);
  }
  KOKKOS_FUNCTION void operator()(Index i, Acc& running, bool final) const {
    running = Op{}(running, static_cast<Acc>(in[i]));
    if (final) out[i] = static_cast<Out>(running);
  }
};

template <class Op, class Acc>
struct Accumulating {
  KOKKOS_FORCEINLINE_FUNCTION Acc operator()(const Acc& a, const Acc& b) const {
    return Op{}(a, b);
  }
};

template <class In, class Out, class Op, class Acc>
void enter_peers(Race& race, const MeshScan<In, Out, Op, Acc>& job, Acc identity) {
  const Index n = job.mesh.cells();
  if constexpr (on_host) race.add("loop", [job] { scan_serially(job); });
  if (job.mesh.lines() > 1) {
    if (on_host && job.mesh.axis < Mesh::rank - 1) return;  // a cache miss for each element
    return race.add("kokkos_for", [job] {
      Kokkos::parallel_for(Range(0, job.mesh.lines()), LoopOverLine<In, Out, Op, Acc>{job});
    });
  }
  // On a GPU, Kokkos 4.7 counts blocks in an integer of the value's size, and so leaves its
  // scratch.
  if constexpr (on_host || sizeof(Acc) >= 4) {
    race.add("kokkos_scan", [=] {
      Kokkos::parallel_scan(Range(0, n), LineBody<In, Out, Op, Acc>{job.in, job.out, identity});
    });
  }
#if defined(KOKKOS_ENABLE_CUDA)
  const cudaStream_t stream = Exec().cuda_stream();
  enter_two_phase(race, "cub", [=](void* temporary, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveScanInit(temporary, bytes, job.in, job.out,
                                              Accumulating<Op, Acc>{}, identity,
                                              static_cast<int>(n), stream);
  });
#endif
}

// Registers an inclusive scan. Only the peers are told the operator's identity.
template <class In, class Out, class Op, class Acc = Wide<Out>, class Input, class... Options>
void add_scan(const std::string& name, const Mesh& mesh, Input input,
              std::type_identity_t<Acc> identity, Options... options) {
  add_case("everyday/" + name + '/' + mesh.name(), [=](Race& race) {
    const auto job = prepare_scan<In, Out, Op, Acc>(race, mesh, input);
    race.add("ksscan", [=, in = job.in_view(), out = job.out_view()] {
      ksscan::inclusive_scan(in, out, Op{}, ksscan::axis(mesh.axis), options...);
    });
    enter_peers(race, job, identity);
  });
}

}  // namespace bench
