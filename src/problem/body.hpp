// A body of Kokkos::parallel_scan as a Problem. An element is what the body adds to the identity,
// and the store is its final call.
#pragma once

#include <Kokkos_Core.hpp>

#include <concepts>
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

// These two are Kokkos's tests for a functor's `init` and `join`, except that a member that takes
// the value by copy is some other function of that name. A braced argument tells it from a
// template.
template <class F, class T, class... Tag>
concept HasInit = requires(const F& f, T& x, const Tag&... tag) {
  { f.init(tag..., x) } -> std::same_as<void>;
} && !requires(const F& f, T& x, const Tag&... tag) { f.init(tag..., {std::move(x)}); };

template <class F, class T, class... Tag>
concept HasJoin = requires(const F& f, T& x, const T& y, const Tag&... tag) {
  { f.join(tag..., x, y) } -> std::same_as<void>;
} && !requires(const F& f, T& x, const T& y, const Tag&... tag) {
  f.join(tag..., {std::move(x)}, y);
};

// A user's functor, with its value type, index type and work tag (if any).
template <class Functor, class T, class I, class... Tag>
struct Body {
  using Value = T;
  using Counter = I;

  // The members of a functor that is its own `reducer` take no tag.
  static constexpr bool reducer = Kokkos::is_reducer<Functor>::value;
  static constexpr bool untagged_init = reducer && HasInit<Functor, T>;
  static constexpr bool untagged_join = reducer && HasJoin<Functor, T>;
  static constexpr bool has_join = untagged_join || HasJoin<Functor, T, Tag...>;

  static constexpr bool callable = requires(const Functor& f, I i, T& x, bool final,
                                            const Tag&... tag) { f(tag..., i, x, final); };

  Functor functor;

  KOKKOS_FORCEINLINE_FUNCTION void step(I i, T& value, bool final) const {
    functor(Tag{}..., i, value, final);
  }

  KOKKOS_FORCEINLINE_FUNCTION T identity() const {
    T value = blank();
    if constexpr (untagged_init) functor.init(value);
    else if constexpr (HasInit<Functor, T, Tag...>) functor.init(Tag{}..., value);
    return value;
  }

  KOKKOS_FORCEINLINE_FUNCTION void join(T& earlier, const T& later) const {
    if constexpr (untagged_join) functor.join(earlier, later);
    else functor.join(Tag{}..., earlier, later);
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

// The memory of both the source and the sink. If `grained`, an element stands for `grain`
// consecutive indices. That saves joins, which for a wide value cost more than the body.
template <class B, bool grained, class Total>
struct BodyCalls {
  using Item = typename BodyAlgebra<B>::Acc;

  B body;
  Index begin;
  Index end;
  Index grain;
  Layout layout{};
  Total* total = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION Item load(Index element) const {
    auto value = body.identity();
    run(element, value, false);
    return convert<Item>(value);
  }

  KOKKOS_FORCEINLINE_FUNCTION auto call_final(Index element, const Item& before) const {
    auto value = convert<typename B::Value>(before);
    run(element, value, true);
    return value;
  }

  // The result is the value after the last final call. A fold of all elements may round otherwise.
  KOKKOS_FORCEINLINE_FUNCTION void store(Index element, const Item& before) const {
    const auto value = call_final(element, before);
    const bool last = grained ? end - begin - element * grain <= grain : element == end - begin - 1;
    if (last && total != nullptr) construct(total, convert<Total>(value));
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void run(Index element, typename B::Value& value, bool final) const {
    using Counter = typename B::Counter;
    if constexpr (grained) {
      const Index first = begin + element * grain;
      const auto last = static_cast<Counter>(first + Kokkos::min(grain, end - first));
      for (auto i = static_cast<Counter>(first); i < last; ++i) body.step(i, value, final);
    } else {
      body.step(static_cast<Counter>(begin + element), value, final);
    }
  }
};

// It makes the seed on the device, as `init` may read a View.
template <class Calls>
struct BodySource {
  using Value = typename Calls::Item;
  using Item = Value;
  static constexpr bool seeded = true;

  Calls memory;

  KOKKOS_FORCEINLINE_FUNCTION Index position(Index /*line*/, Index i) const { return i; }
  KOKKOS_FORCEINLINE_FUNCTION Value decode(const Item& item, Index /*i*/) const { return item; }
  KOKKOS_FORCEINLINE_FUNCTION bool seeds_vary() const { return false; }
  KOKKOS_FORCEINLINE_FUNCTION Value seed(const Shape& /*shape*/, Index /*line*/) const {
    return convert<Value>(memory.body.identity());
  }
};

template <class B, bool grained, class Total>
using BodyProblem = Problem<BodySource<BodyCalls<B, grained, Total>>,
                            Sink<typename BodyAlgebra<B>::Acc, BodyCalls<B, grained, Total>, Total>,
                            typename BodyAlgebra<B>::Op>;

template <class Total, class B, bool grained>
BodyProblem<B, grained, Total> make_body_problem(const BodyCalls<B, grained, Total>& calls) {
  const Shape shape{.length = divide_up(calls.end - calls.begin, calls.grain)};
  return {shape, {calls}, {calls, true}, BodyAlgebra<B>::op(calls.body)};
}

}  // namespace ksscan::impl
