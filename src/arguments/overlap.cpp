#include "overlap.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <utility>

namespace ksscan::impl {
namespace {

enum class Answer : unsigned char { no, yes, unknown };

// The sums stride[0] * x[0] + stride[1] * x[1] + ..., with each x[k] from 0 to last[k].
class Sums {
 public:
  void add(std::int64_t stride, std::int64_t last) {
    if (stride != 0 && last > 0) terms_[count_++] = {std::abs(stride), last};
  }

  // Whether one of them lies from `most` - `slack` to `most`.
  Answer reach(std::int64_t most, std::int64_t slack) {
    std::ranges::sort(terms_, std::greater<>());
    // Where a smaller stride fills the gaps of a larger one, the two are one term.
    for (int small = count_ - 1; small > 0; --small) {
      auto& [unit, units] = terms_[small];
      for (int large = small - 1; large >= 0 && units > 0; --large) {
        auto& [stride, last] = terms_[large];
        if (stride % unit == 0 && stride / unit <= units + 1)
          units += stride / unit * std::exchange(last, 0);
      }
    }
    for (int k = count_ - 1; k >= 0; --k) {
      const auto [stride, last] = terms_[k];
      furthest_[k] = furthest_[k + 1] + stride * last;
      divisor_[k] = last > 0 ? std::gcd(divisor_[k + 1], stride) : divisor_[k + 1];
    }
    return search(0, most, slack) ? steps_ < 0 ? Answer::unknown : Answer::yes : Answer::no;
  }

 private:
  static constexpr std::size_t capacity = 2 * std::size_t{max_rank};

  bool search(int k, std::int64_t most, std::int64_t slack) {
    if (--steps_ < 0) return true;
    if (most < 0 || most - slack > furthest_[k]) return false;
    if (furthest_[k] == 0) return true;
    if (most % divisor_[k] > slack) return false;
    const auto [stride, last] = terms_[k];
    for (std::int64_t x = std::min(last, most / stride); x >= 0; --x) {
      if (most - x * stride - slack > furthest_[k + 1]) return false;
      if (search(k + 1, most - x * stride, slack)) return true;
    }
    return false;
  }

  std::array<std::pair<std::int64_t, std::int64_t>, capacity> terms_{};
  // Of the sums of the terms from k on.
  std::array<std::int64_t, capacity + 1> furthest_{};
  std::array<std::int64_t, capacity + 1> divisor_{};
  int count_ = 0;
  int steps_ = 1'000'000;
};

// The address of its lowest byte, and that just past its highest. They are equal if it has none.
std::pair<std::int64_t, std::int64_t> bounds_of(const Operand& operand) {
  std::int64_t first = reinterpret_cast<std::intptr_t>(operand.data);
  std::int64_t end = first + operand.item_bytes;
  for (int axis = 0; axis < operand.rank; ++axis) {
    if (operand.extent[axis] == 0) return {0, 0};
    const std::int64_t reach =
        operand.stride[axis] * operand.item_bytes * (operand.extent[axis] - 1);
    (reach < 0 ? first : end) += reach;
  }
  return {first, end};
}

// A shared byte lies some steps up from the first of `a`, and some down from the last of `b`.
Answer overlap(const Operand& a, const Operand& b) {
  const auto [a_first, a_end] = bounds_of(a);
  const auto [b_first, b_end] = bounds_of(b);
  if (std::max(a_first, b_first) >= std::min(a_end, b_end)) return Answer::no;
  Sums sums;
  for (const Operand* operand : {&a, &b}) {
    for (int axis = 0; axis < operand->rank; ++axis)
      sums.add(operand->stride[axis] * operand->item_bytes, operand->extent[axis] - 1);
  }
  return sums.reach(b_end - 1 - a_first, a.item_bytes + b.item_bytes - 2);
}

// Whether steps up `axis` can be undone by steps up or down the axes of smaller strides.
Answer undoes(const Operand& operand, int axis) {
  const auto order = [&](int k) { return std::pair(std::abs(operand.stride[k]), k); };
  std::int64_t distance = -order(axis).first;
  for (int k = 0; k < operand.rank; ++k) {
    if (order(k) < order(axis)) distance += order(k).first * (operand.extent[k] - 1);
  }
  if (distance < 0) return Answer::no;
  Sums sums;
  sums.add(operand.stride[axis], operand.extent[axis] - 2);
  for (int k = 0; k < operand.rank; ++k) {
    if (order(k) < order(axis)) sums.add(operand.stride[k], 2 * (operand.extent[k] - 1));
  }
  return sums.reach(distance, 0);
}

void require_distinct_elements(const Call& call, const Operand& operand) {
  if (std::count(operand.extent, operand.extent + operand.rank, 0) > 0) return;
  for (int axis = 0; axis < operand.rank; ++axis) {
    if (operand.extent[axis] == 1) continue;
    if (operand.stride[axis] == 0) {
      call.fail(operand.name() + " overlaps itself: axis " + std::to_string(axis) +
                " has stride 0");
    }
    const Answer answer = undoes(operand, axis);
    if (answer == Answer::no) continue;
    call.fail(operand.name() + (answer == Answer::yes ? " overlaps" : " may overlap") +
              " itself: its extents are " + operand.extents() + " and its strides " +
              operand.strides());
  }
}

}  // namespace

bool same_elements(const Operand& a, const Operand& b) {
  for (int axis = 0; axis < a.rank; ++axis) {
    if (a.extent[axis] > 1 && a.stride[axis] != b.stride[axis]) return false;
  }
  return a.data == b.data && a.item_bytes == b.item_bytes;
}

bool may_overlap(const Operand& a, const Operand& b) { return overlap(a, b) != Answer::no; }

void require_disjoint(const Call& call, const Operand& a, const Operand& b) {
  const Answer answer = overlap(a, b);
  if (answer == Answer::no) return;
  const std::int64_t distance =
      reinterpret_cast<std::intptr_t>(b.data) - reinterpret_cast<std::intptr_t>(a.data);
  call.fail(a.name() + " and " + b.name() + (answer == Answer::yes ? "" : " may") +
            " overlap: their extents are " + a.extents() + " and " + b.extents() +
            ", and they start " + std::to_string(std::abs(distance)) + " bytes apart");
}

void require_separate(const Call& call, std::initializer_list<const Operand*> read,
                      std::initializer_list<const Operand*> written) {
  const auto check = [&](const Operand* view, const Operand* const* outputs) {
    if (view != nullptr) require_allocated(call, *view);
    for (; view != nullptr && outputs != written.end(); ++outputs) {
      if (*outputs != nullptr) require_disjoint(call, *view, **outputs);
    }
  };
  for (const Operand* view : written) {
    if (view != nullptr && view->data != nullptr) require_distinct_elements(call, *view);
  }
  for (const Operand* view : read) check(view, written.begin());
  for (const Operand* const& view : written) check(view, &view + 1);
}

}  // namespace ksscan::impl
