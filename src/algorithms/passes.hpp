// Runs a call that is a few kernels in a row, with scans between them: finds its temporary memory,
// launches them, and brings its count and any mistake in the data to the host.
#pragma once

#include <algorithm>
#include <cstring>

#include "../arguments/overlap.hpp"
#include "arguments.hpp"
#include "lanes.hpp"

namespace ksscan::impl {

// Passes a call's count from a kernel to its `total`.
template <class Total>
struct CountWriter {
  Total* view;
  Index most;  // that the total and the outputs have room for
  ErrorSignal signal;

  // Returns whether there is room.
  KOKKOS_INLINE_FUNCTION bool operator()(bool writes, Index count) const {
    if (writes && signal.error != nullptr) signal.error->count = count;
    if (writes && count > most) signal(" and the total hold # items, not #", most, count);
    else if (writes && view != nullptr) *view = static_cast<Total>(count);
    return count <= most;
  }
};

// The end of a message, such as: , but key 4 is 9
inline std::string but(const std::string& what, const DataError& error) {
  return ", but " + what + ' ' + std::to_string(error.place) + " is " + std::to_string(error.value);
}

// Turns `length` counts into offsets, in place. The last of those follows the counts.
template <class T = std::uint64_t>
ArrayProblem<T, Plus, ThisFile> offsets_of(Index length, Strided<T> counts) {
  const Layout layout{.step = counts.stride};
  const Array<T> end{counts.data, {.origin = length * counts.stride, .step = counts.stride}};
  return {{.length = length},
          {.memory = {counts.data, layout}, .seeded = true, .common_seed = 0},
          {.memory = {counts.data, layout}, .exclusive = true, .ends = end},
          {}};
}

template <class... Args>
class Passes {
  using A = Arguments<Args...>;
  using Exec = typename A::Exec::execution_space;
  using Tuned =
      std::conditional_t<has<Role::generic, Args...>, NoPath, typename Backend<Exec>::Tuned>;

 public:
  using Total = typename A::Total;

  static constexpr bool on_cpu = OneOf<typename Backend<Exec>::Tuned, HostPath>;
  static constexpr bool waits =
      !on_cpu && (has<Role::checked, Args...> || has<Role::across, Args...> ||
                  std::is_pointer_v<typename A::GivenTotal>);
  // Whether the GPU's own kernels run a job of that type. It must fit their arguments.
  template <class Job>
  static constexpr bool launches = !on_cpu && !OneOf<Tuned, NoPath> && sizeof(Job) <= 3072 &&
                                   !requires { requires !Job::takes_waves; };

  Passes(const Call& call, const Args&... args)
      : call_(call),
        label_(label_of(call, args...)),
        dispatcher_(call, instance_among<typename A::Exec>(args...), label_),
        total_(describe_option<Role::total>("total", args...)),
        scratch_(describe_option<Role::scratch>("scratch", args...)) {
    if constexpr (has<Role::explain, Args...>) plan_ = pick<Role::explain>(args...).value;
    if constexpr (std::is_pointer_v<typename A::GivenTotal>)
      scalar_ = pick<Role::total>(args...).value;
  }

  const Exec& exec() const { return dispatcher_.exec(); }

  void check(const MaybeOperand& in, const MaybeOperand& other_in, const MaybeOperand& out = {},
             const MaybeOperand& other_out = {}) const {
    if (total_ && total_->rank != 0) call_.fail(total_->name() + " must have rank 0");
    require_separate(call_, {if_given(in), if_given(other_in)},
                     {if_given(scratch_), if_given(out), if_given(other_out), if_given(total_)});
  }

  // A CPU does 4,096 steps on the calling thread sooner than its other threads could start. A GPU
  // has a block for each `tile` of steps, up to so many for a multiprocessor. Much work may take
  // several `rounds` of those, which evens out their ends.
  Index parts_for(Index work, int rounds = 1, int tile = 2048, int blocks = pass_blocks) const {
    if (on_cpu) return work < 4096 ? 1 : exec().concurrency();
    const Index round = Index{blocks} * divide_up(exec().concurrency(), 2048);
    const Index most = round * std::clamp<Index>(work / (round * 8 * tile), 1, rounds);
    return std::min(work / tile + 1, most) * block_parts;
  }

  // Before `start`, which then sets `pointer` to room for `count` values.
  template <class T>
  void reserve(T*& pointer, Index count) {
    if (count > (Index{1} << 58) / Index{sizeof(T)})
      call_.fail("cannot allocate scratch for " + std::to_string(count) + " values");
    reserved_[reservations_++] = {static_cast<void*>(&pointer), needs_.mask_bytes};
    needs_.mask_bytes += round_up(count * sizeof(T), scratch_alignment);
  }

  // Before `start`, for each later `scan`. The addresses in the problem may still be missing.
  void plan(const auto& problem) {
    const PathPlan own = dispatcher_.plan(problem);
    needs_.path_plan.launches += own.launches;
    needs_.path_plan.scratch_bytes = std::max(needs_.path_plan.scratch_bytes, own.scratch_bytes);
  }

  // Before `start`, which then sets `counters` for Wave::arrive. A call with those has no `scan`.
  void reserve(Scratch& counters, Index count) {
    needs_.path_plan.scratch_bytes = scratch_alignment + count * sizeof(std::uint64_t);
    counters_ = &counters;
  }

  // Returns false if the call is only to be explained.
  bool start(const char* kernel, int own_launches) {
    PathPlan& plan = needs_.path_plan;
    plan = {Tuned::name, kernel, plan.launches + own_launches, plan.scratch_bytes};
    needs_.report = waits;
    if (plan_ != nullptr) *plan_ = needs_.plan();
    if (plan_ != nullptr) return false;

    workspace_.emplace(call_, dispatcher_.instance(), needs_, scratch_);
    for (int k = 0; k < reservations_; ++k) {
      auto* const address = reinterpret_cast<std::byte*>(workspace_->mask()) + reserved_[k].second;
      std::memcpy(reserved_[k].first, static_cast<const void*>(&address), sizeof address);
    }
    if (counters_ != nullptr) *counters_ = workspace_->next_scratch();
    error_ = on_cpu ? &own_error_ : waits ? &workspace_->report()->error : nullptr;
    if (Kokkos::Tools::profileLibraryLoaded()) region_.emplace(label_);
    return true;
  }

  // Calls kernel(Thread or Wave) for each part. A CPU runs a `brief` one on the calling thread.
  template <int blocks = pass_blocks, class Kernel>
  void run(Index parts, const Kernel& kernel, [[maybe_unused]] bool brief = false) const {
    if constexpr (launches<Kernel>) {
      dispatcher_.launch([&] {
        launch_grid(Backend<Exec>::executor(exec()), parts / block_parts,
                    ByWave<Kernel, blocks>{kernel}, counters_ != nullptr ? *counters_ : Scratch{});
      });
    } else if (!on_cpu || (parts > 1 && !brief)) {
      for_each_index(label_, exec(), parts, ByThread<Kernel>{kernel, parts});
    } else if constexpr (on_cpu) {
      dispatcher_.launch([&] {
        for (Index part = 0; part < parts; ++part) ByThread<Kernel>{kernel, parts}(part);
      });
    }
  }

  void scan(const auto& problem) {
    dispatcher_.run(problem, dispatcher_.plan(problem), workspace_->next_scratch());
  }

  ErrorSignal signal(const Operand& view) const { return make_signal(call_, view, error_); }

  CountWriter<Total> count_writer(const MaybeOperand& out = {},
                                  Index room = most_in<Index>()) const {
    return {total_ ? static_cast<Total*>(const_cast<void*>(total_->data)) : nullptr,
            std::min(room, most_in<Total>()), signal(out.value_or(Operand{"the output"}))};
  }

  // Waits, if the call may, and returns what its kernels have reported. Otherwise they abort.
  DataError wait() const {
    if (waits) exec().fence("ksscan::wait");
    return error_ != nullptr ? *error_ : DataError{};
  }

  // The first of data.mistake(i) for i below `count`, if a kernel has signalled one.
  template <class Data>
  DataError first_mistake([[maybe_unused]] const Data& data, [[maybe_unused]] Index count) const {
    if (wait().suspected == 0) return {};
    if constexpr (on_cpu) FindMistake<Data>{data, count, error_}(0);
    if constexpr (waits) for_each_index(label_, exec(), 1, FindMistake<Data>{data, count, error_});
    return wait();
  }

  // Waits, if the call may, and writes a scalar `total`. `out` needs `extra` slots over the count.
  void finish(const MaybeOperand& out = {}, Index extra = 0) const {
    const Index count = wait().count;
    if (!fits<Total>(count)) throw_count_overflow<Total>(call_);
    if (out && count + extra > out->extent[0]) {
      call_.fail(out->name() + " has " + std::to_string(out->extent[0]) + " slots, but needs " +
                 std::to_string(count + extra));
    }
    if (scalar_ != nullptr) *scalar_ = static_cast<Total>(count);
  }

 private:
  Call call_;
  const char* label_;
  Dispatcher<Exec, Tuned, GenericPath<Exec>> dispatcher_;
  MaybeOperand total_;
  MaybeOperand scratch_;
  Total* scalar_ = nullptr;
  Plan* plan_ = nullptr;
  Requirements needs_;
  std::pair<void*, std::size_t> reserved_[5] = {};  // a pointer, and its place in the memory
  int reservations_ = 0;
  std::optional<Workspace> workspace_;
  Scratch* counters_ = nullptr;
  ToolsRegion region_;
  DataError own_error_;
  DataError* error_ = nullptr;
};

}  // namespace ksscan::impl
