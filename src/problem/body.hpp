// A body of Kokkos::parallel_scan as a Problem. Element i is what the body adds to the identity,
// and the store is its final call.
#pragma once

#include <Kokkos_Core.hpp>

#include <type_traits>
#include <utility>

#include "problem.hpp"

namespace ksscan::impl {

// The operator of a body without `join`, for values that are no numbers. Plus would prefer their +.
struct AddAssign {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& earlier, const T& later) const {
    T sum = earlier;
    sum += later;
    return sum;
  }
};

// A user's functor, with its value type, index type and work tag (if any).
template <class Functor, class T, class I, class... Tag>
struct Body {
  using Value = T;
  using Counter = I;

  // A member that takes the value by copy is some other function of that name.
  static constexpr bool has_init = requires(const Functor& f, T& x, const Tag&... tag) {
    f.init(tag..., x);
  } && !requires(const Functor& f, T& x, const Tag&... tag) { f.init(tag..., std::move(x)); };
  static constexpr bool has_join = requires(const Functor& f, T& x, const Tag&... tag) {
    f.join(tag..., x, x);
  } && !requires(const Functor& f, T& x, const Tag&... tag) { f.join(tag..., std::move(x), x); };

  static constexpr bool callable = requires(const Functor& f, I i, T& x, bool final,
                                            const Tag&... tag) { f(tag..., i, x, final); };

  Functor functor;

  KOKKOS_FORCEINLINE_FUNCTION void step(I i, T& value, bool final) const {
    functor(Tag{}..., i, value, final);
  }

  KOKKOS_FORCEINLINE_FUNCTION T identity() const {
    T value = blank();
    if constexpr (has_init) functor.init(Tag{}..., value);
    return value;
  }

  KOKKOS_FORCEINLINE_FUNCTION void join(T& earlier, const T& later) const {
    functor.join(Tag{}..., earlier, later);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static T blank() {
    if constexpr (std::is_default_constructible_v<T>) return T();
    else return placeholder<T>();
  }
};

template <class B>
struct BodyJoin {
  using T = typename B::Value;

  B body;

  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& earlier, const T& later) const {
    T result = earlier;
    body.join(result, later);
    return result;
  }
};

// The operator and accumulator of a Body. A sum of numbers gets ksscan's own, and so its accuracy.
template <class B>
struct BodyAlgebra {
  using T = typename B::Value;

  static constexpr bool numeric = !B::has_join && (Number<T> || is_complex<T>);
  using Op =
      std::conditional_t<B::has_join, BodyJoin<B>, std::conditional_t<numeric, Plus, AddAssign>>;
  using Acc = std::conditional_t<numeric, widened_t<T>, T>;

  static Op op([[maybe_unused]] const B& body) {
    if constexpr (B::has_join) return {body};
    else return {};
  }
};

// The source of a Body. It makes the seed on the device, as `init` may read a View.
template <class B>
struct BodySource {
  using Value = typename BodyAlgebra<B>::Acc;
  using Item = Value;
  static constexpr bool seeded = true;

  struct Memory {
    using Item = Value;

    B body;
    Layout layout;

    KOKKOS_FORCEINLINE_FUNCTION Item load(Index i) const {
      auto value = body.identity();
      body.step(static_cast<typename B::Counter>(i), value, false);
      return convert<Item>(value);
    }
  };
  Memory memory;

  KOKKOS_FORCEINLINE_FUNCTION Index position(Index i) const { return i; }
  KOKKOS_FORCEINLINE_FUNCTION Value decode(const Item& item, Index /*i*/) const { return item; }
  KOKKOS_FORCEINLINE_FUNCTION bool seeds_vary() const { return false; }
  KOKKOS_FORCEINLINE_FUNCTION Value seed(const Shape& /*shape*/, Index /*line*/) const {
    return convert<Value>(memory.body.identity());
  }
};

// The memory of a sink that makes the final call.
template <class B>
struct FinalCall {
  using Item = typename BodyAlgebra<B>::Acc;

  B body;
  Layout layout;

  KOKKOS_FORCEINLINE_FUNCTION void store(Index i, const Item& before) const {
    auto value = convert<typename B::Value>(before);
    body.step(static_cast<typename B::Counter>(i), value, true);
  }
};

template <class Total, class B>
auto make_body_problem(const B& body, Index begin, Index length) {
  const Layout layout{.origin = begin};
  const Sink<typename BodyAlgebra<B>::Acc, FinalCall<B>, Total> sink{{body, layout}, true};
  return make_problem({.length = length}, BodySource<B>{{body, layout}}, sink,
                      BodyAlgebra<B>::op(body));
}

}  // namespace ksscan::impl
