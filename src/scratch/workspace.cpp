#include "workspace.hpp"

#include <new>
#include <string>

#include "../base/sizes.hpp"

namespace ksscan::impl {
namespace {

std::size_t padded(std::size_t bytes) { return round_up(bytes, scratch_alignment); }

void check_given(const Call& call, const Operand& given, std::size_t needed) {
  require_rank_1(call, given);
  if (given.extent[0] > 1 && given.stride[0] != 1) {
    call.fail(given.name() + " must be contiguous, but has stride " +
              std::to_string(given.stride[0]));
  }
  if (static_cast<std::size_t>(given.extent[0]) < needed) {
    call.fail(given.name() + " has " + std::to_string(given.extent[0]) + " bytes but needs " +
              std::to_string(needed));
  }
}

}  // namespace

std::size_t Requirements::scratch_bytes() const {
  const std::size_t bytes = padded(mask_bytes) + path_plan.scratch_bytes;
  return bytes == 0 ? 0 : bytes + scratch_alignment - 1;
}

Workspace::Workspace(const Call& call, const Instance& instance, Requirements requirements,
                     const MaybeOperand& given) {
  if (requirements.path_plan.scratch_optional && requirements.mask_bytes == 0 && !given &&
      instance.capturing(instance.exec))
    requirements.path_plan.scratch_bytes = 0;
  const std::size_t bytes = requirements.scratch_bytes();
  if (given) check_given(call, *given, bytes);
  if ((requirements.report || (bytes > 0 && !given)) && instance.capturing(instance.exec)) {
    // A replay of the graph would use a cached buffer while later calls have it.
    call.fail(requirements.report ? "a call that waits cannot be captured in a graph"
                                  : "to be captured in a graph, this call needs scratch(...) of " +
                                        std::to_string(bytes) + " bytes");
  }

  const auto lease = [&](const char* purpose, Allocator allocate, std::size_t size) {
    return Lease(call, purpose, instance.queue, allocate, instance.exec, size);
  };
  if (requirements.report) {
    report_lease_ =
        lease("report", instance.allocate_pinned, sizeof(Report) + requirements.total_bytes);
    report_ = new (report_lease_.next_epoch().data) Report;
  }
  if (bytes == 0) return;

  if (given) {
    std::byte* const first = align_scratch(const_cast<void*>(given->data));
    if (requirements.mask_bytes > 0) mask_ = reinterpret_cast<std::uint32_t*>(first);
    scratch_ = {first + padded(requirements.mask_bytes), requirements.path_plan.scratch_bytes};
    return;
  }
  if (requirements.mask_bytes > 0) {
    mask_lease_ = lease("mask", instance.allocate, requirements.mask_bytes);
    mask_ = reinterpret_cast<std::uint32_t*>(mask_lease_.next_epoch().data);
  }
  cached_ = requirements.path_plan.scratch_bytes > 0;
  if (cached_)
    path_lease_ =
        lease(requirements.path_plan.path, instance.allocate, requirements.path_plan.scratch_bytes);
}

}  // namespace ksscan::impl
