// Scans of values in registers, over a group: the lanes of a wave or the threads of a block.
//
// A group has these members, which all its threads call together:
//   acquire()  waits until the previous scan has finished with the group's storage.
//   scan<inclusive, totals>(value, op, reverse)  gives a Scanned. It need fill in only `through` if
//                                                inclusive, else `before`, and `total` if totals.
//   call_prefix(callback, total)  gives every thread the first thread's callback(total).
#pragma once

#include <Kokkos_Core.hpp>

#include <type_traits>

#include "faults.hpp"
#include "partial.hpp"

namespace ksscan::impl {

// A BlockScan's threads and shared memory.
template <class T, int size_x, int size_y, int size_z, bool rakes>
struct BlockShape {
  using Value = T;
  static constexpr int x = size_x, y = size_y, z = size_z;
  static constexpr int threads = x * y * z;
  static constexpr bool raking = rakes;

  // The size depends on neither vendor nor wave size, so the host can work it out for a launch. It
  // holds a value per wave, or for raking a value per thread and the vendors' padding. CUB rakes
  // whenever a block has a partial warp.
  static constexpr int slots = raking || threads % 32 != 0 ? round_up(threads, 64) + 96 : 32;

  struct alignas(32) alignas(T) Storage {
    unsigned char scan[slots * sizeof(T) + 128];
    alignas(T) unsigned char prefix[sizeof(T)];
  };
};

// One value or an array of them.
template <class T>
inline constexpr int items_in = std::is_array_v<T> ? static_cast<int>(std::extent_v<T>) : 1;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION auto& item(T& items, [[maybe_unused]] int k) {
  if constexpr (std::is_array_v<T>) return items[k];
  else return items;
}

// A stand-in for `load`. With it and Discards, a scan in registers reuses the Signature of a
// transform.
template <class T>
struct Holds {
  T operator()(Index) const;
};

// A call over registers. `Chosen` is a block's value type, or Absent for a wave.
template <bool inclusive, class Chosen, class In, class Out, class Op, class... Options>
struct RegisterCall {
  static constexpr bool block = !OneOf<Chosen, Absent>;
  static constexpr bool calls_back = (is_prefix<Options> || ...);
  static constexpr Form form = inclusive ? Form::transform_inclusive : Form::transform_exclusive;

  using InItem = stored_t<std::remove_extent_t<In>>;
  using OutItem = stored_t<std::remove_extent_t<Out>>;
  static constexpr bool common = requires { typename common_t<InItem, OutItem>; };
  using Value =
      typename std::conditional_t<common && !block, Common<widened_t<InItem>, widened_t<OutItem>>,
                                  std::type_identity<InItem>>::type;

  // As far as types go, `prefix` is an `init` of the accumulator type.
  template <class T>
  using AsInit = std::conditional_t<is_prefix<T>, Option<Role::init, widened_t<Chosen>>, T>;
  template <class... Extra>
  using With = Signature<form, Index, Holds<Value>, Discards, Op, AsInit<Options>..., Extra...>;
  using type =
      std::conditional_t<block, With<Flag<Role::accumulate_in, widened_t<Chosen>>>, With<>>;
  using Acc = typename type::Acc;

  static constexpr Fault find_fault() {
    using enum Role;
    if (block && !(has_role<Options, reverse, init, total> && ...)) return Fault::block_option;
    if (!block &&
        (calls_back || !(has_role<Options, reverse, init, total, accumulate_in> && ...))) {
      return Fault::wave_option;
    }
    if (calls_back && count_of<init, Options...> > 1) return Fault::init_and_prefix;
    if (calls_back && !requires(pick_t<init, 0, Options...> option, const Acc& x) {
          requires Converts<decltype((*option.value.function)(x)), Acc>;
        }) {
      return Fault::prefix_call;
    }
    if (items_in<In> != items_in<Out> || std::is_const_v<Out> || ViewLike<In>) {
      return Fault::register_items;
    }
    if (type::init_view || type::total_view) return Fault::register_view;
    if (repeats_option<Options...>) return Fault::repeated_option;
    if (value_fault<type, OutItem>() != Fault::none) return value_fault<type, OutItem>();
    return Converts<Acc, OutItem> ? Fault::none : Fault::conversion;
  }

  static constexpr Fault fault = find_fault();
};

// Each thread folds its items, the group scans the folds, and each thread scans its items from
// what came before it.
template <class CallTypes, class Group, class In, class Out, class Op, class... Options>
KOKKOS_FORCEINLINE_FUNCTION void scan_registers(const Group& group, const In& in, Out& out,
                                                const Op& op, const Options&... options) {
  using S = typename CallTypes::type;
  using Acc = typename S::Acc;
  using OutItem = std::remove_extent_t<Out>;
  constexpr int n = items_in<In>;
  constexpr bool lone_inclusive = n == 1 && !S::needs_seed;
  const bool reverse = value_or<Role::reverse>(false, options...);

  group.acquire();  // first, so that the wait overlaps with the caller's loads

  // Indices stay constant whatever `reverse` is, which keeps the arrays in registers.
  auto items = placeholder<Kokkos::Array<Acc, n>>();
  for (int k = 0; k < n; ++k) {
    items[k] = reverse ? narrow<Acc, Extremum<Op>>(item(in, n - 1 - k))
                       : narrow<Acc, Extremum<Op>>(item(in, k));
  }
  Acc fold = items[0];
  for (int k = 1; k < n; ++k) fold = combine(op, fold, items[k]);

  constexpr bool totals = S::total_scalar || CallTypes::calls_back;
  const auto scanned = group.template scan<lone_inclusive, totals>(fold, op, reverse);
  auto seed = none<Op, Acc>();
  if constexpr (CallTypes::calls_back) {
    seed = some<Op>(
        group.call_prefix(*pick<Role::init>(options...).value.function, scanned.total.value));
  } else {
    seed = seed_of<S>(options...);
  }

  if constexpr (lone_inclusive) {
    items[0] = join(op, seed, scanned.through).value;
  } else {
    auto before = join(op, seed, scanned.before);
    for (int k = 0; k < n; ++k) {
      const auto after = join(op, before, some<Op>(items[k]));
      items[k] = S::needs_seed ? before.value : after.value;
      before = after;
    }
  }
  for (int k = 0; k < n; ++k) {
    item(out, k) = reverse ? narrow<OutItem, Extremum<Op>>(items[n - 1 - k])
                           : narrow<OutItem, Extremum<Op>>(items[k]);
  }
  if constexpr (S::total_scalar) {
    report_total<S>(join(op, seed, scanned.total).value, false, options...);
  }
}

// Defines the member `name`, with the given parameters after `in` and `out`.
#define KSSCAN_IMPL_REGISTER_CALL(name, inclusive, op, ...)                               \
  template <class In, class Out, class Op = Plus, class... Options>                       \
  KOKKOS_FORCEINLINE_FUNCTION void name(const In& in, Out& out, __VA_ARGS__) const {      \
    using CallTypes = RegisterCall<inclusive, Chosen, In, Out, Op, Options...>;           \
    KSSCAN_IMPL_UNLESS_FAULTY(#name, CallTypes::fault,                                    \
                              scan_registers<CallTypes>(group_, in, out, op, options...)) \
  }

// The calls of a BlockScan and of a Wave. `in` and `out` are a value each or an array each, and may
// be the same.
template <class Group, class Chosen>
class RegisterScans {
 public:
  KOKKOS_FORCEINLINE_FUNCTION explicit RegisterScans(const Group& group) : group_(group) {}

  KSSCAN_IMPL_REGISTER_CALL(inclusive_sum, true, Plus{}, const Options&... options)
  KSSCAN_IMPL_REGISTER_CALL(exclusive_sum, false, Plus{}, const Options&... options)
  KSSCAN_IMPL_REGISTER_CALL(inclusive_scan, true, op, const Op& op, const Options&... options)
  KSSCAN_IMPL_REGISTER_CALL(exclusive_scan, false, op, const Op& op, const Options&... options)

 protected:
  Group group_;
};

}  // namespace ksscan::impl
