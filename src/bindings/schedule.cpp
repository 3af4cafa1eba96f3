#include "schedule.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>

#include "../arguments/overlap.hpp"
#include "../base/sizes.hpp"
#include "../run/data_errors.hpp"
#include "../scratch/cache.hpp"

namespace ksscan::impl {
namespace {

// A type for which every operator has a kernel, and that holds any value of this one.
TypeCode widened(TypeCode code) {
  const ElementType& type = element_type(code);
  if (type.is_complex()) return KSSCAN_COMPLEX128;
  if (type.is_real()) return type.bytes == 8 ? KSSCAN_FLOAT64 : KSSCAN_FLOAT32;
  return code == KSSCAN_UINT64 ? KSSCAN_UINT64 : KSSCAN_INT64;
}

// The array without gaps, and with its axes in the same order in memory. Strides of 0 stay.
TypedArray densely(TypedArray array) {
  Index elements = 1;
  for (const int axis : array.axes_by_stride()) {
    if (array.stride[axis] == 0 || array.extent[axis] <= 1) continue;
    array.stride[axis] = elements;
    elements *= array.extent[axis];
  }
  return array;
}

// The array with an extent of 1 where it has a stride of 0.
TypedArray without_repeats(TypedArray array) {
  for (int axis = 0; axis < array.rank; ++axis) {
    if (array.stride[axis] == 0 && array.extent[axis] > 1) array.extent[axis] = 1;
  }
  return array;
}

double as_double(const Scalar& value) {
  return std::bit_cast<std::array<double, 2>>(converted(value, KSSCAN_FLOAT64).bytes)[0];
}

}  // namespace

Schedule::Schedule(const Request& request, void* scratch)
    : job_{request}, scratch_(scratch != nullptr ? align_scratch(scratch) : nullptr) {
  Request& scan = job_.request;
  if (scan.op == logaddexp_gradient) std::swap(scan.a, scan.saved);  // its scan loads the result
  // A kernel may read a seed after it has written the total. A size query cannot rule that out.
  if (scan.init && scan.total && (!scan.total.data || same_elements(scan.init, scan.total)))
    scan.init = copy_of(scan.init, scan.init, scan.init.type);
  job_.geometry = scan.geometry();
  if (scan.keys) scan.keys = as_type(scan.keys, KSSCAN_INT64);
  if (scan.out.type == KSSCAN_BOOL && scan.op == KSSCAN_SUM) scan.op = KSSCAN_MAX;
  if (scan.out.type == KSSCAN_BOOL && scan.op == KSSCAN_PRODUCT) scan.op = KSSCAN_MIN;
  if (scan.segments && scan.segments.type != KSSCAN_INT64) {
    widen_segments_ = {scan.segments, temporary_like(scan.segments, KSSCAN_INT64)};
    scan.segments = widen_segments_->to;
  }
  if (scan.offsets && element_type(scan.out.type).is_integer()) stage_offsets();
  stage_ends(state_type_of(scan.out.type));

  // The kernels write nothing for a line or segment without elements.
  const bool empty = scan.in.size() == 0;
  if (empty && scan.offsets) fill_with_seeds(scan.out);
  if (!empty) choose_kernel();
  if (!empty && is_gradient(scan.op)) stage_gradient();
  if (scan.total && (empty || scan.segments)) fill_with_seeds(scan.total);
  if (empty) return;

  if (reserved_ > 0 || !before_.empty()) job_.geometry = scan.geometry();
  const bool bracketed = scan.op == KSSCAN_SUM && element_type(scan.out.type).is_real() &&
                         (scan.target.backend != KSSCAN_HOST || scan.reproducible);
  if (bracketed && (scan.segments || scan.keys))
    job_.heads = static_cast<std::uint32_t*>(reserve(key_marker(job_).bytes()));
  const std::size_t path_bytes = kernel_->scan(kernel_->index, job_, nullptr);
  path_scratch_ = {static_cast<std::byte*>(reserve(path_bytes)), path_bytes};
}

// Never zero, since an allocator may then return null, which would make the next call a query.
std::size_t Schedule::scratch_bytes() const {
  return reserved_ == 0 ? 1 : reserved_ + scratch_alignment - 1;
}

void Schedule::run() const {
  const Request& scan = job_.request;
  if (widen_segments_) run_conversion(scan.target, *widen_segments_);
  if (scan.segments && scan.target.backend == KSSCAN_HOST) {
    const ScanOperands operands{
        .in = scan.in, .segments = scan.segments, .axis = static_cast<int>(scan.axis)};
    require_valid_segments(c_call, operands, segment_offsets(scan));
  }
  for (const Conversion& conversion : before_) run_conversion(scan.target, conversion);
  if (kernel_ == nullptr) return;
  kernel_->scan(kernel_->index, job_, &path_scratch_);
  if (scan.exclusive && !scan.init && !scan.init_value) clear_first_outputs(job_);
  for (const Conversion& conversion : after_) run_conversion(scan.target, conversion);
}

// Prefers a kernel for the arrays as they are, then one that scans `out` in place, and last one
// that scans a wider copy.
void Schedule::choose_kernel() {
  Request& scan = job_.request;
  const TypeCode out = scan.out.type;
  const TypeCode wide = widened(out);
  for (const auto& [from, to] : {std::pair{scan.in.type, out}, {out, out}, {wide, wide}}) {
    if (scan.reproducible && scan.op == KSSCAN_SUM && to != state_type_of(to)) continue;
    if (scan.keys && scan.target.backend != KSSCAN_HOST && to != wide) continue;
    for (const TypeCode a : {scan.a.type, state_type_of(to)}) {
      kernel_ =
          find_kernel(job_.range ? tested_sum : scan.op, scan.segments || scan.keys, from, to, a);
      if (kernel_ == nullptr) continue;
      if (from != scan.in.type || to != out) stage_elements(to);
      stage_output(scan.total, state_type_of(to));
      if (scan.a) scan.a = as_type(scan.a, a);
      return;
    }
  }
  throw Refusal(KSSCAN_UNSUPPORTED,
                std::string("there is no kernel for ") + element_type(out).name);
}

// Gives the arrays that a GradientMemory takes one dense layout, and FinishHeads its totals.
void Schedule::stage_gradient() {
  Request& scan = job_.request;
  const TypedArray dense = densely(scan.out);
  const auto is_alike = [&](const TypedArray& array) {
    return std::ranges::equal(array.stride, dense.stride);
  };
  const auto is_unfit = [&](const TypedArray& output) {
    return !is_alike(output) || reinterpret_cast<std::uintptr_t>(output.data) % 16 != 0;
  };
  stage_output(scan.out, scan.out.type, is_unfit(scan.out));
  stage_output(scan.a_gradient, scan.a.type, is_unfit(scan.a_gradient));
  if (scan.saved && (!is_alike(scan.saved) || scan.saved.type != scan.out.type))
    scan.saved = copy_of(scan.saved, scan.out, scan.out.type);
  if (scan.op == logaddexp_gradient) {
    if (!is_alike(scan.a)) scan.a = copy_of(scan.a, scan.out, scan.a.type);
  } else if (scan.saved && !scan.total) {
    TypedArray ends = scan.out;
    ends.extent[scan.axis] = scan.segments ? scan.segments.extent[0] - 1 : 1;
    scan.total = temporary_like(ends, state_type_of(scan.out.type));
  }
}

// Finds the range of integer offsets. Where converting the counts or `init` to their type might
// already wrap, or that type has no kernel, they are scanned in a copy of 64 bits.
void Schedule::stage_offsets() {
  Request& scan = job_.request;
  const ElementType& in = element_type(scan.in.type);
  const ElementType& out = element_type(scan.out.type);
  const std::uint64_t span = ~std::uint64_t{0} >> (64 - 8 * out.bytes);
  const auto& range = job_.range.emplace(OffsetRange<std::uint64_t>{
      out.kind == ElementType::Kind::signed_integer ? ~(span >> 1) : 0, span,
      in.is_real() || in.kind == ElementType::Kind::signed_integer});
  if (scan.init_value) {
    const double seed = as_double(*scan.init_value);
    if (!(std::abs(seed - as_double(converted(*scan.init_value, out.code))) < 1)) {
      const Index last = scan.in.extent[scan.axis] * scan.out.stride[scan.axis];
      throw_offset_overflow(c_call, scan.out, range, scan.reverse ? last : 0, std::to_string(seed));
    }
  }

  const bool wide_init = scan.init && element_type(scan.init.type).bytes > out.bytes;
  if (scan.in.size() == 0 || !(in.is_real() || in.bytes > out.bytes || wide_init || out.bytes < 4))
    return;
  stage_output(scan.out, widened(out.code), true);
  move_input();
}

// Converts the input into the part of `out` that has its extents.
void Schedule::move_input() {
  Request& scan = job_.request;
  before_.push_back({scan.in, scan.out});
  std::ranges::copy(scan.in.extent, before_.back().to.extent);
  scan.in = before_.back().to;
}

// Converts the input into `out`, and from there into a temporary if `scanned` is another type.
void Schedule::stage_elements(TypeCode scanned) {
  Request& scan = job_.request;
  if (scan.in.type != scan.out.type) move_input();
  if (scanned == scan.out.type) return;

  // The wider type's identity would not convert to that of `out`. Other identities would change
  // the result, such as a sum of -0.0.
  if ((scan.op == KSSCAN_MIN || scan.op == KSSCAN_MAX) && !scan.init && !scan.init_value) {
    scan.init_value = identity_of(scan.op, scan.out.type);
  }
  stage_output(scan.out, scanned);
  move_input();
  stage_ends(scanned);
}

// Replaces an output by a temporary that is converted after the scan, if its type is another.
void Schedule::stage_output(TypedArray& output, TypeCode type, bool always) {
  if (!output || (output.type == type && !always)) return;
  after_.push_back({temporary_like(output, type), output});
  output = after_.back().from;
}

// Gives the seeds that type, and makes up one where the kernel would show or need it. A
// recurrence gets none unless it has keys, as even a state of 0 would be multiplied by the first
// factor.
void Schedule::stage_ends(TypeCode state) {
  Request& scan = job_.request;
  const bool shows_seed = (scan.exclusive || scan.offsets) && (!has_factors(scan.op) || scan.keys);
  const bool saturates = (scan.op == KSSCAN_MIN || scan.op == KSSCAN_MAX) && state != KSSCAN_BOOL;
  if (scan.init) scan.init = as_type(scan.init, state, saturates);
  else if (scan.init_value) scan.init_value = converted(*scan.init_value, state, saturates);
  else if (shows_seed || state == KSSCAN_BOOL) scan.init_value = identity_of(scan.op, state);
}

void Schedule::fill_with_seeds(const TypedArray& ends) {
  const Request& scan = job_.request;
  before_.push_back({is_gradient(scan.op) ? TypedArray{} : scan.init, ends,
                     scan.init_value.value_or(identity_of(scan.op, ends.type))});
}

void* Schedule::reserve(std::size_t bytes) {
  // In integers, as the caller's scratch may yet turn out to be too small. Without any, the address
  // must still not be null: a plan would take the array for an absent one.
  const std::uintptr_t base = reinterpret_cast<std::uintptr_t>(scratch_);
  const std::uintptr_t address = (base != 0 ? base : scratch_alignment) + reserved_;
  reserved_ += round_up(bytes, scratch_alignment);
  return reinterpret_cast<void*>(address);
}

// A dense array in scratch, whose axes have the same order in memory.
TypedArray Schedule::temporary_like(const TypedArray& array, TypeCode type) {
  TypedArray temporary = densely(array);
  const int bytes = element_type(type).bytes;
  temporary.type = type;
  temporary.data = reserve(static_cast<std::size_t>(without_repeats(array).size() * bytes));
  temporary.item_bytes = scratch_ != nullptr ? bytes : 0;
  return temporary;
}

// The array itself if it has that type, and else a copy. The copy of bools holds only 0 and 1.
TypedArray Schedule::as_type(const TypedArray& array, TypeCode type, bool saturates) {
  return array.type == type && type != KSSCAN_BOOL ? array : copy_of(array, array, type, saturates);
}

// A temporary like `layout`, which is filled before the scan.
TypedArray Schedule::copy_of(const TypedArray& array, const TypedArray& layout, TypeCode type,
                             bool saturates) {
  const TypedArray copy = temporary_like(layout, type);
  before_.push_back({array, without_repeats(copy), {}, saturates});
  return copy;
}

}  // namespace ksscan::impl
