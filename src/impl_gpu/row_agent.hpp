// The Agent of `scan_rows`, for lines and rows of numbers whose tiles are contiguous.
#pragma once

#include "scan_agent.hpp"
#include "span.hpp"

namespace ksscan::impl::gpu {

template <class T>
concept Packable = OneOf<T, BoolByte, Absent> || (Number<T> && sizeof(T) <= 8);

// A second kernel costs compile time, and gains little where the operator's instructions decide.
template <class P, class Acc = typename P::Acc>
concept HasRowAgent =
    !SingleLine<P> && requires(const P& problem) { impl::destination(problem.sink.memory).data; } &&
    Packable<typename P::In> && Packable<typename P::Out> && Packable<factor_t<P>> &&
    ((BuiltIn<typename P::Op> && !OneOf<typename P::Op, LogAddExp> && Number<Acc>) ||
     (OneOf<typename P::Op, Recur> && is_affine<Acc>));

template <class Tuning, class P, Scans scans>
struct RowAgent : ScanAgent<Tuning, P, Tuning::row_threads, scans> {
  using Base = ScanAgent<Tuning, P, Tuning::row_threads, scans>;
  using Base::problem, Base::tiling, Base::threads, Base::items, Base::loads_factors;
  using typename Base::Job, typename Base::Size, typename Base::Out;

  static constexpr bool shared = scans == Scans::shared_rows;
  static constexpr int min_blocks = shared ? Tuning::line_min_blocks : Tuning::row_min_blocks;
  static constexpr int block_tiles = Tuning::row_block_tiles;
  static constexpr int buffer_bytes = 0;  // its shared memory is static
  static constexpr int spare_bytes = 0;
  static constexpr int spare_offset = Size::buffer_bytes;

  template <class Item>
  using SpanOf = Span<threads, divide_up<int>(items * sizeof(Item), packet_bytes)>;
  struct Registers {
    typename SpanOf<typename P::In>::Registers in;
    typename Base::template ForFactors<typename SpanOf<factor_t<P>>::Registers> factors;
  };

  // Whether each array's tiles are contiguous: they hold one row, or rows without gaps. With one
  // batch axis, no line's offset takes a division.
  static bool suits(const P& given) {
    const Shape& shape = given.shape;
    const Layout& out = impl::destination(given.sink.memory).layout;
    const auto dense = [&](const Layout& layout) {
      return layout.step == (out.step < 0 ? -1 : 1) &&
             (shape.lines == 1 || 2 * shape.length > Size::threads * Size::items ||
              layout.stride[0] == shape.length);
    };
    if constexpr (loads_factors) {
      if (!dense(given.source.factors.layout)) return false;
    }
    return shape.batch_rank <= 1 && dense(given.source.memory.layout) && dense(out);
  }

  // Starts to load a tile, unless it is past the last chain. They are numbered chain by chain.
  __device__ __forceinline__ Job load(int number, Registers& held) const {
    const int chain = tiling.parts.quotient(number);
    const int part = tiling.parts.remainder(number);
    const Index line = Index{chain} * tiling.lines;
    const Index first = Index{part} * tiling.span.value();
    const int lines =
        chain + 1 < tiling.chains ? tiling.lines : static_cast<int>(problem.shape.lines - line);
    const int rows = part + 1 < tiling.parts.value() ? tiling.span.value()
                                                     : static_cast<int>(tiling.length - first);
    const auto origin = [&](const auto& memory) {
      return start_at(memory, memory.layout.origin + line * memory.layout.stride[0] +
                                  (tiling.backwards ? 1 - first - rows : first));
    };
    Job job{number,
            {chain, part, line, first, lines, 1, lines, rows},
            origin(problem.source.memory),
            origin(impl::destination(problem.sink.memory)),
            {}};
    if constexpr (loads_factors) job.factors = origin(problem.source.factors);
    if (chain >= tiling.chains) return job;

    constexpr bool nontemporal = Tuning::nontemporal_loads;
    span(problem.source.memory, job, job.in).template load<nontemporal>(held.in);
    if constexpr (loads_factors)
      span(problem.source.factors, job, job.factors).template load<nontemporal>(held.factors);
    return job;
  }

  // Copies a loaded tile to shared memory, where each thread finds its consecutive items.
  __device__ __forceinline__ void deposit(const Job& job, const Registers& held,
                                          std::byte* buffer) const {
    span(problem.source.memory, job, job.in).deposit(held.in, buffer + job.in.shift);
    if constexpr (loads_factors) {
      span(problem.source.factors, job, job.factors)
          .deposit(held.factors, buffer + Size::factors_offset + job.factors.shift);
    }
    __syncthreads();
  }

  // Scans and stores a deposited tile, if it is `due`.
  __device__ __forceinline__ void finish(const Job& job, const typename Base::Pending& pending,
                                         std::byte* buffer, bool due) const {
    if (due) this->scan(job, pending, buffer, buffer + spare_offset);
    __syncthreads();
    vendor::await_loads();
    if (!due || impl::is_dry_run(problem.sink.memory)) return;
    const int shift = Base::out_shift(job);
    span(impl::destination(problem.sink.memory), job, job.out)
        .template store<Out>(buffer + (Size::overwrites ? 0 : spare_offset) + shift,
                             shift == job.out.shift);
    __syncthreads();
  }

 private:
  template <class T>
  __device__ __forceinline__ static SpanOf<T> span(const Array<T>& array, const Job& job,
                                                   const TileOrigin& origin) {
    return {vendor::in_global(array.data) + origin.offset,
            job.tile.rows() * static_cast<int>(sizeof(T))};
  }
};

}  // namespace ksscan::impl::gpu
