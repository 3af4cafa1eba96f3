#include "tensors.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "../problem/shape.hpp"

namespace ksscan::impl {
namespace {

enum Role : std::size_t { in, out, a, init, total, roles };
constexpr std::array<const char*, roles> role_names{"in", "out", "a", "init", "total"};

struct Axis {
  std::int64_t extent = 1;
  std::array<std::int64_t, roles> stride{};
};

[[noreturn]] void fail(const std::string& reason) {
  throw StatusError(KSSCAN_INVALID_ARGUMENT, "ksscan_scan: " + reason);
}

void check(std::int32_t status) {
  if (status != KSSCAN_SUCCESS) throw StatusError(status, ksscan_error_message());
}

class TensorCall {
 public:
  explicit TensorCall(const TensorScan& scan)
      : scan_(scan), tensors_{&scan.in, &scan.out, &scan.a, &scan.init, &scan.total} {
    const auto rank = std::ssize(scan.in.extents);
    if (scan.axis < -rank || scan.axis >= rank) {
      fail("axis " + std::to_string(scan.axis) + " is out of range for rank " +
           std::to_string(rank));
    }
    axis_ = static_cast<std::size_t>(scan.axis < 0 ? scan.axis + rank : scan.axis);
    if (scan.segments.type != 0) {
      if (scan.segments.extents.size() != 1 || scan.segments.extents[0] == 0) {
        fail("segments must have rank 1 and at least one offset");
      }
      segment_count_ = scan.segments.extents[0] - 1;
    }

    axes_.resize(scan.in.extents.size());
    for (std::size_t k = 0; k < axes_.size(); ++k) axes_[k].extent = scan.in.extents[k];
    for (std::size_t role = 0; role < roles; ++role) read_strides(role);
    if (rank > max_rank) lower_rank();
  }

  void run(const DeviceAllocator& allocate) const {
    std::array<std::int64_t, max_rank> extents{};
    std::array<std::array<std::int64_t, max_rank>, roles> strides{};
    const std::size_t rank = std::min<std::size_t>(axes_.size(), max_rank);
    for (std::size_t k = 0; k < rank; ++k) {
      extents[k] = axes_[k].extent;
      for (std::size_t role = 0; role < roles; ++role) strides[role][k] = axes_[k].stride[role];
    }
    ksscan_args args = options();
    args.rank = static_cast<std::int32_t>(rank);
    args.extents = extents.data();
    args.in_strides = strides[in].data();
    args.out_strides = strides[out].data();
    args.a_strides = strides[a].data();
    args.init_strides = strides[init].data();
    args.total_strides = strides[total].data();

    std::size_t bytes = 0;
    check(ksscan_scan(&args, nullptr, &bytes));
    std::unique_ptr<std::byte[]> on_host;
    void* scratch = &bytes;  // a scan that asks for one byte does not touch it
    if (bytes > 1 && scan_.backend != KSSCAN_HOST) {
      scratch = allocate(bytes);
    } else if (bytes > 1) {
      on_host = std::make_unique_for_overwrite<std::byte[]>(bytes);
      scratch = on_host.get();
    }

    std::int64_t calls = 1;
    for (std::size_t k = rank; k < axes_.size(); ++k) calls *= axes_[k].extent;
    for (std::int64_t call = 0; call < calls; ++call) {
      args.in = address(in, call);
      args.out = address(out, call);
      args.a = address(a, call);
      args.init = address(init, call);
      args.total = address(total, call);
      check(ksscan_scan(&args, scratch, &bytes));
    }
  }

 private:
  std::int64_t wanted_extent(std::size_t role, std::size_t k) const {
    if (k != axis_ || role == in || role == a) return axes_[k].extent;
    if (role == out) return axes_[k].extent + (scan_.offsets ? 1 : 0);
    return scan_.segments.type != 0 ? segment_count_ : 1;
  }

  void read_strides(std::size_t role) {
    const Tensor& tensor = *tensors_[role];
    if (tensor.type == 0) return;
    bool fits = tensor.extents.size() == axes_.size();
    std::int64_t dense = 1;
    for (std::size_t k = axes_.size(); fits && k-- > 0; dense *= tensor.extents[k]) {
      if ((role == a || role == init) && tensor.extents[k] == 1) continue;
      fits = tensor.extents[k] == wanted_extent(role, k);
      axes_[k].stride[role] = tensor.strides != nullptr ? tensor.strides[k] : dense;
    }
    if (!fits) fail(role_names[role] + std::string(" does not fit the shape of the operand"));
  }

  // Merges axes where all arrays allow it, and puts the scanned axis first and then the longest.
  // Each index of the axes that are still too many takes a call of its own.
  void lower_rank() {
    std::vector<Axis> kept{axes_[axis_]};
    for (std::size_t k = axes_.size(); k-- > 0;) {
      if (k == axis_) continue;
      Axis& inner = kept.back();
      const auto continues = [&](std::int64_t outer, std::int64_t step) {
        return outer == step * inner.extent;
      };
      if (kept.size() > 1 && std::ranges::equal(axes_[k].stride, inner.stride, continues)) {
        inner.extent *= axes_[k].extent;
      } else {
        kept.push_back(axes_[k]);
      }
    }
    std::ranges::sort(kept.begin() + 1, kept.end(), std::greater<>(), &Axis::extent);
    axes_ = kept;
    axis_ = 0;
  }

  void* address(std::size_t role, std::int64_t call) const {
    const Tensor& tensor = *tensors_[role];
    if (tensor.type == 0 || tensor.data == nullptr) return nullptr;
    std::int64_t offset = 0;
    for (std::size_t k = max_rank; k < axes_.size(); call /= axes_[k++].extent) {
      offset += call % axes_[k].extent * axes_[k].stride[role];
    }
    return static_cast<std::byte*>(tensor.data) + offset * element_type(tensor.type).bytes;
  }

  ksscan_args options() const {
    ksscan_args args{};
    args.size = sizeof args;
    args.stream = scan_.stream;
    args.in_type = scan_.in.type;
    args.out_type = scan_.out.type;
    args.axis = static_cast<std::int32_t>(axis_);
    args.op = scan_.op;
    args.exclusive = scan_.exclusive;
    args.reverse = scan_.reverse;
    args.backend = scan_.backend;
    args.segments = scan_.segments.data;
    args.segments_strides = scan_.segments.strides;
    args.segment_count = segment_count_;
    args.a_type = scan_.a.type;
    args.init_type = scan_.init.type;
    args.total_type = scan_.total.type;
    args.segments_type = scan_.segments.type;
    args.offsets = scan_.offsets;
    args.threads = scan_.threads;
    return args;
  }

  const TensorScan& scan_;
  std::array<const Tensor*, roles> tensors_;
  std::vector<Axis> axes_;
  std::size_t axis_ = 0;
  std::int64_t segment_count_ = 0;
};

}  // namespace

void scan_tensors(const TensorScan& scan, const DeviceAllocator& allocate) {
  TensorCall(scan).run(allocate);
}

}  // namespace ksscan::impl
