#include "schedule.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <utility>

#include "../base/sizes.hpp"
#include "../base/tools.hpp"
#include "../run/data_errors.hpp"
#include "../scratch/cache.hpp"
#include "segments.hpp"

namespace ksscan::impl {
namespace {

// A type for which every operator has a kernel, and that holds any value of this one.
TypeCode widened(TypeCode code) {
  const ElementType& type = element_type(code);
  if (type.is_real()) return type.bytes == 8 ? KSSCAN_FLOAT64 : KSSCAN_FLOAT32;
  return code == KSSCAN_UINT64 ? KSSCAN_UINT64 : KSSCAN_INT64;
}

// The part of an array that has the extents of `like`.
TypedArray cut_to(TypedArray array, const TypedArray& like) {
  std::ranges::copy(like.extent, array.extent);
  return array;
}

void validate_segments(const Request& request) {
  const auto offsets = segment_offsets(request);
  for (Index k = 0; k <= offsets.count; ++k) {
    if (!offsets.is_bad(k)) continue;
    c_call.fail("segments must start at 0, never fall, and end at " +
                std::to_string(offsets.length) + ", but offset " + std::to_string(k) + " is " +
                std::to_string(offsets[k]));
  }
}

double as_double(const Scalar& value) {
  return std::bit_cast<double>(converted(value, KSSCAN_FLOAT64).bytes);
}

}  // namespace

Schedule::Schedule(const Request& request, void* scratch)
    : job_{request, request.geometry()},
      scratch_(scratch != nullptr ? align_scratch(scratch) : nullptr) {
  Request& scan = job_.request;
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
  if (scan.total && (empty || scan.segments)) fill_with_seeds(scan.total);
  if (empty) return;

  if (!before_.empty() || !after_.empty()) job_.geometry = scan.geometry();
  if (scan.segments && scan.target.backend != KSSCAN_HOST) reserve_mask();
  const std::size_t path_bytes = kernel_->scan(kernel_->index, job_, nullptr);
  path_scratch_ = {static_cast<std::byte*>(reserve(path_bytes)), path_bytes};
}

// Never zero, since an allocator may then return null, which would make the next call a query.
std::size_t Schedule::scratch_bytes() const {
  return reserved_ == 0 ? 1 : reserved_ + scratch_alignment - 1;
}

void Schedule::run() const {
  const Request& scan = job_.request;
  const auto region = tools_region("ksscan::scan");
  if (widen_segments_) run_conversion(scan.target, *widen_segments_);
  if (scan.segments && scan.target.backend == KSSCAN_HOST) validate_segments(scan);
  for (const Conversion& conversion : before_) run_conversion(scan.target, conversion);
  if (kernel_ == nullptr) return;
  if (job_.heads != nullptr) mark_heads(job_);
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
    for (const TypeCode a : {scan.a.type, wide}) {
      kernel_ = find_kernel(job_.range ? tested_sum : scan.op, static_cast<bool>(scan.segments),
                            from, to, a);
      if (kernel_ == nullptr) continue;
      if (from != scan.in.type || to != out) stage_elements(to);
      stage_output(scan.total, state_type_of(to));
      if (scan.a) scan.a = as_type(scan.a, a);
      return;
    }
  }
  throw Unsupported(std::string("there is no kernel for ") + element_type(out).name);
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
  after_.push_back({temporary_like(scan.out, widened(out.code)), scan.out});
  scan.out = after_.back().from;
  before_.push_back({scan.in, cut_to(scan.out, scan.in)});
  scan.in = before_.back().to;
}

// Converts the input into `out`, and from there into a temporary if `scanned` is another type.
void Schedule::stage_elements(TypeCode scanned) {
  Request& scan = job_.request;
  const auto move_input = [&] {
    before_.push_back({scan.in, cut_to(scan.out, scan.in)});
    scan.in = before_.back().to;
  };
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

// Unless it has that type, replaces an output by a temporary that is converted after the scan.
void Schedule::stage_output(TypedArray& output, TypeCode type) {
  if (!output || output.type == type) return;
  after_.push_back({temporary_like(output, type), output});
  output = after_.back().from;
}

// Gives the seeds that type, and makes up one where the kernel would show or need it. A
// recurrence gets none, as even a state of 0 would be multiplied by the first factor.
void Schedule::stage_ends(TypeCode state) {
  Request& scan = job_.request;
  const bool shows_seed = (scan.exclusive || scan.offsets) && !has_factors(scan.op);
  const bool saturates = (scan.op == KSSCAN_MIN || scan.op == KSSCAN_MAX) && state != KSSCAN_BOOL;
  if (scan.init) scan.init = as_type(scan.init, state, saturates);
  else if (scan.init_value) scan.init_value = converted(*scan.init_value, state, saturates);
  else if (shows_seed || state == KSSCAN_BOOL) scan.init_value = identity_of(scan.op, state);
}

void Schedule::fill_with_seeds(const TypedArray& ends) {
  const Request& scan = job_.request;
  before_.push_back({scan.init, ends, scan.init_value.value_or(identity_of(scan.op, ends.type))});
}

void Schedule::reserve_mask() {
  const auto words = static_cast<std::size_t>(HeadMask::words_for(job_.geometry.shape.length));
  job_.heads = static_cast<std::uint32_t*>(reserve(words * sizeof(std::uint32_t)));
  job_.ranks = static_cast<std::uint32_t*>(reserve(words * sizeof(std::uint32_t)));
}

void* Schedule::reserve(std::size_t bytes) {
  // In integers, as the caller's scratch may yet turn out to be too small. Without any, the address
  // must still not be null: a plan would take the array for an absent one.
  const std::uintptr_t base = reinterpret_cast<std::uintptr_t>(scratch_);
  const std::uintptr_t address = (base != 0 ? base : scratch_alignment) + reserved_;
  reserved_ += round_up(bytes, scratch_alignment);
  return reinterpret_cast<void*>(address);
}

// A dense array in scratch, whose axes have the same order in memory. Strides of 0 stay.
TypedArray Schedule::temporary_like(const TypedArray& array, TypeCode type) {
  std::array<std::pair<Index, int>, max_rank> axes{};
  for (int axis = 0; axis < max_rank; ++axis) axes[axis] = {std::abs(array.stride[axis]), axis};
  std::ranges::sort(axes);

  TypedArray temporary = array;
  Index elements = 1;
  for (const auto& [stride, axis] : axes) {
    if (stride == 0) continue;
    temporary.stride[axis] = elements;
    elements *= std::max<Index>(array.extent[axis], 1);
  }
  const int bytes = element_type(type).bytes;
  temporary.type = type;
  temporary.data = reserve(static_cast<std::size_t>(elements * bytes));
  temporary.item_bytes = scratch_ != nullptr ? bytes : 0;
  return temporary;
}

// The array itself if it has that type, and else a copy that is made before the scan. The copy of
// bools holds only 0 and 1.
TypedArray Schedule::as_type(const TypedArray& array, TypeCode type, bool saturates) {
  if (array.type == type && type != KSSCAN_BOOL) return array;
  const TypedArray copy = temporary_like(array, type);
  Conversion conversion{array, copy, {}, saturates};
  for (int axis = 0; axis < array.rank; ++axis) {
    if (array.stride[axis] == 0 && array.extent[axis] > 1) conversion.to.extent[axis] = 1;
  }
  before_.push_back(conversion);
  return copy;
}

}  // namespace ksscan::impl
