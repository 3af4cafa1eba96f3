// The tuned path for Serial, OpenMP and Threads.
#pragma once

#include "../core/problem.hpp"
#include "../core/route.hpp"

namespace ksscan::impl {

class HostPath {
 public:
  static constexpr const char* name = "host";

  // Needs no initialised Kokkos.
  HostPath() = default;

  template <class Exec>
  explicit HostPath(const Exec& /*exec*/) {}

  template <class P>
  Route plan(const P& problem) const;

  template <class P>
  void run(const P& problem, Scratch scratch) const;
};

template <class P>
Route HostPath::plan(const P& /*problem*/) const {
  return {.path = name, .kernel = "one line after another", .launches = 1};
}

template <class P>
void HostPath::run(const P& problem, Scratch /*scratch*/) const {
  using Acc = typename P::Acc;
  using Wide = carry_t<typename P::Op, Acc>;
  const auto& [shape, source, sink, op] = problem;
  for (Index line = 0; line < shape.lines; ++line) {
    const Index in = offset_of(shape, source.memory.layout, line);
    const Index out = offset_of(shape, sink.memory.layout, line);
    auto before = convert<Wide>(problem.seed(line));
    for (Index i = 0; i < shape.length; ++i) {
      const auto item = source.memory.load(in + i * source.memory.layout.step);
      const auto x = convert<Wide>(source.decode(item, i));
      const Wide after = i > 0 || problem.seeded() ? combine(op, before, x) : x;
      sink.memory.store(out + i * sink.memory.layout.step,
                        sink.encode(convert<Acc>(before), convert<Acc>(after), i));
      before = after;
    }
    if (sink.wants_total()) problem.finish(line, convert<Acc>(before));
  }
}

}  // namespace ksscan::impl
