// The backward passes of recurrences, products and LogAddExp, each as one scan of the gradient dy
// of the result y, against the direction of the forward pass. With t counted forwards:
//
//   forward pass   a   saved   the scan                                    what the sink writes
//   recurrence     a   y       u(t) = dy(t) + a(t + 1) u(t + 1)            u(t), and u(t) y(t - 1)
//   product        x   y       the same                                    u(t) y(t - 1)
//   LogAddExp      y   x       u(t) = dy(t) + e^(y(t) - y(t + 1)) u(t + 1) u(t) e^(x(t) - y(t))
#pragma once

#include <Kokkos_Core.hpp>

#include "../problem/shortcuts.hpp"

namespace ksscan::impl {

// A product that is 0 if `gain` is, so that an overflow does not pass a factor of 0.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T gained(const T& gain, const T& value) {
  return choose<T>(gain == T(0), T(0), gain * value);
}

// The same for two values of which either may have overflowed.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T product_or_zero(const T& x, const T& y) {
  return choose<T>(y == T(0), y, gained(x, y));
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T conjugate_if([[maybe_unused]] bool wanted, const T& x) {
  if constexpr (is_complex<T>) return {x.real(), wanted ? -x.imag() : x.imag()};
  else return x;
}

// The u and the `a` of one element. Keeping `a` for the next saves loading a shifted array.
template <class T, class Sum = T>
struct Adjoint {
  using State = T;

  Sum u;
  T a;

  template <class To>
    requires(Real<To> || is_complex<To>)
  KOKKOS_FORCEINLINE_FUNCTION explicit operator To() const {
    return convert<To>(u);
  }

  template <class Other>
  KOKKOS_FORCEINLINE_FUNCTION explicit operator Adjoint<T, Other>() const {
    return {convert<Other>(u), a};
  }
};

struct WithExponent {
  int exponent = 0;
};

// Those of the last element of a run, and the product of the run's other factors. That may leave
// the range of T though every u is within it. So floats keep a double, and doubles an exponent.
template <class T, class Wide = std::conditional_t<is_complex<T>, Kokkos::complex<double>, double>>
struct AdjointRun : Adjoint<T>, std::conditional_t<OneOf<T, Wide>, WithExponent, Absent> {
  Wide scale = 1;

  AdjointRun() = default;
  KOKKOS_FORCEINLINE_FUNCTION explicit AdjointRun(const Adjoint<T>& last) : Adjoint<T>(last) {}
};

template <class T>
struct Serial<AdjointRun<T>> {
  using type = Adjoint<T>;
};

struct RecurBack {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Adjoint<T> operator()(const Adjoint<T>& earlier,
                                                    const Adjoint<T>& later) const {
    return {choose<T>(earlier.a == T(0), later.u, later.u + earlier.a * earlier.u), later.a};
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION AdjointRun<T> operator()(const AdjointRun<T>& earlier,
                                                       const AdjointRun<T>& later) const {
    using Wide = decltype(later.scale);
    AdjointRun<T> both = later;
    if constexpr (OneOf<T, Wide>) {
      int exponent = later.exponent;
      const T factor = normalised(earlier.a, exponent);
      const T link = normalised(product_or_zero(factor, later.scale), exponent);
      both.u += times_power_of_two(product_or_zero(link, earlier.u), exponent);
      both.scale = normalised(product_or_zero(earlier.scale, link), exponent);
      both.exponent = Kokkos::clamp(earlier.exponent + exponent, -(1 << 29), 1 << 29);
    } else {
      const Wide link = product_or_zero(Wide(earlier.a), later.scale);
      both.u += T(product_or_zero(link, Wide(earlier.u)));
      both.scale = product_or_zero(earlier.scale, link);
    }
    return both;
  }

  // As the function of that name, without doubles.
  template <int count, class T, class Element>
  KOKKOS_FORCEINLINE_FUNCTION static bool try_fold(const Element& element, AdjointRun<T>& total) {
    PlainProduct product(T(1));
    for (int k = 1; k < count; ++k) {
      const AdjointRun<T> next = element(k);
      product.times(total.a);
      total.u = next.u + total.a * total.u;
      total.a = next.a;
    }
    total.scale = product.value();
    return product.valid();
  }
};

struct LogAddExpBack {
  // e^(x - y), which is 1 for equal infinities.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T ratio(T x, T y) {
    const T gap = x == y ? T(0) : x - y;
    if constexpr (OneOf<T, double>) return Kokkos::exp(gap);
    else return PolynomialLogAddExp::exp2(gap * Kokkos::numbers::log2e_v<T>);
  }

  template <class T, class Sum>
  KOKKOS_FORCEINLINE_FUNCTION Adjoint<T, Sum> operator()(const Adjoint<T, Sum>& earlier,
                                                         const Adjoint<T, Sum>& later) const {
    // A carry passes many factors near 1, whose roundings in T would add up.
    if (const T gap = later.a - earlier.a; sizeof(Sum) > sizeof(T) && gap > T(-0x1p-7)) {
      return {later.u + earlier.u * (Sum{1} + gap * (1 + gap * (T(0.5) + gap / 6))), later.a};
    }
    return {later.u + gained<Sum>(ratio(later.a, earlier.a), earlier.u), later.a};
  }
};

template <>
struct Carry<LogAddExpBack, Adjoint<float>> {
  using type = Adjoint<float, double>;
};

template <class Acc, class T, class A>
struct GradientSource : Source<Acc, Array<const T>, Acc> {
  using State = typename Acc::State;

  Array<const A> factors;
  bool conjugates;

  KOKKOS_FORCEINLINE_FUNCTION Acc decode(const T& dy, Index /*i*/, const A& a) const {
    return Acc(Adjoint<State>{convert<State>(dy), conjugate_if(conjugates, convert<State>(a))});
  }
};

// Items that a GPU moves in packets.
template <class T, int count>
struct alignas(Kokkos::min<std::size_t>(16, count * sizeof(T))) Pack {
  T item[count];

  KOKKOS_FORCEINLINE_FUNCTION static Pack load(const T* first, int step = 1) {
    if (count > 1 && step == 1 && reinterpret_cast<std::uintptr_t>(first) % alignof(Pack) == 0)
      return *reinterpret_cast<const Pack*>(first);
    Pack pack;
    for (int k = 0; k < count; ++k) pack.item[k] = first[k * step];
    return pack;
  }
};

// Turns u into the gradients as it is stored. All its arrays have one dense layout, so one offset
// serves them, and the next element of the scan is y(t - 1). FinishHeads mends where it is not.
template <class T, class A, bool of_logs>
struct GradientMemory {
  using Item = T;
  using State = widened_t<T>;
  using Product = std::conditional_t<of_logs, T, A>;

  Array<T> memory;  // `out`, from which a GPU chooses its packets
  Layout layout;
  Index size;
  const T* saved;  // if null, only u is wanted
  const A* a;
  Product* product;  // gets the product with u. Unless it is `out`, that gets u.
  bool conjugates;

  KOKKOS_FORCEINLINE_FUNCTION void store(Index offset, const T& u) const { store<1>(offset, &u); }

  template <int count>
  KOKKOS_FORCEINLINE_FUNCTION void store(Index offset, const T* items, int step = 1) const {
    const auto u = Pack<T, count>::load(items, step);
    Pack<Product, count> products;
    if constexpr (of_logs) {
      const auto x = Pack<T, count>::load(saved + offset);
      const auto y = Pack<A, count>::load(a + offset);
      for (int k = 0; k < count; ++k) {
        const State gain =
            LogAddExpBack::ratio(convert<State>(x.item[k]), convert<State>(y.item[k]));
        products.item[k] = convert<T>(gain * convert<State>(u.item[k]));
      }
    } else {
      const Index first = offset + layout.step;
      Pack<T, count> y{};
      if (saved != nullptr && first >= 0 && first + count <= size) {
        y = Pack<T, count>::load(saved + first);
      } else if (saved != nullptr) {
        for (int k = 0; k < count; ++k)
          y.item[k] = saved[Kokkos::clamp<Index>(first + k, 0, size - 1)];
      }
      if (static_cast<void*>(product) != memory.data)
        *reinterpret_cast<Pack<T, count>*>(memory.data + offset) = u;
      if (saved == nullptr) return;
      for (int k = 0; k < count; ++k) {
        const State gain = conjugate_if(conjugates, convert<State>(y.item[k]));
        products.item[k] = convert<A>(gained(gain, convert<State>(u.item[k])));
      }
    }
    *reinterpret_cast<Pack<Product, count>*>(product + offset) = products;
  }
};

template <class T, class A, bool of_logs>
inline constexpr bool calls_function<GradientMemory<T, A, of_logs>> = true;

// Finishes the first element of a line or segment of the forward pass for each index. The scan has
// left its u as the total. That gives the element's product with `init`, and the gradient of
// `init`.
template <class P>
struct FinishHeads {
  using State = typename P::Acc::State;

  P problem;  // by segment
  Index lines;
  SegmentOffsets<std::int64_t> offsets;  // without data, a line is one segment
  Array<const State> init;
  State identity;

  KOKKOS_FUNCTION void operator()(Index index) const {
    const auto& [shape, source, sink, op] = problem;
    const bool whole = offsets.offsets.data == nullptr;
    const Index rank = whole ? 0 : offsets.segment(index / lines);
    const Index i = (whole ? shape.length : offsets.begin(rank + 1)) - 1;
    if (i < 0 || i >= shape.length || (!whole && i < offsets.begin(rank))) return;
    const auto place = [&](const Layout& layout) {
      return offset_of(shape, layout, index % lines) + i * layout.step;
    };
    const auto a = convert<State>(source.factors.load(place(source.factors.layout)));
    const State first = init.data ? init.load(offset_of(shape, init.layout, index)) : identity;
    State& u = sink.totals.data[offset_of(shape, sink.totals.layout, index)];
    if constexpr (OneOf<typename P::Op, LogAddExpBack>) {
      u *= LogAddExpBack::ratio(first, a);
    } else {
      if (auto* const product = sink.memory.product) {
        product[place(sink.memory.layout)] = convert<std::remove_reference_t<decltype(*product)>>(
            gained(conjugate_if(source.conjugates, first), u));
      }
      u = gained(conjugate_if(source.conjugates, a), u);
    }
  }
};

}  // namespace ksscan::impl
