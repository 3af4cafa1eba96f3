// The steps of one call of the C interface: a scan, and conversions of the arrays whose types its
// kernel does not take.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "job.hpp"
#include "passes.hpp"

namespace ksscan::impl {

class Schedule {
 public:
  // Throws if the arrays do not fit together. `scratch` is null in a size query, and is not touched
  // before `run`.
  Schedule(const Request& request, void* scratch);

  std::size_t scratch_bytes() const;
  void run() const;

 private:
  void choose_kernel();
  void stage_gradient();
  void stage_offsets();
  void stage_elements(TypeCode scanned);
  void move_input();
  void stage_output(TypedArray& output, TypeCode type, bool always = false);
  void stage_ends(TypeCode state);
  void fill_with_seeds(const TypedArray& ends);

  void* reserve(std::size_t bytes);
  TypedArray temporary_like(const TypedArray& array, TypeCode type);
  TypedArray as_type(const TypedArray& array, TypeCode type, bool saturates = false);
  TypedArray copy_of(const TypedArray& array, const TypedArray& layout, TypeCode type,
                     bool saturates = false);

  Job job_;
  const Kernel* kernel_ = nullptr;  // null if there are no elements
  std::optional<Conversion> widen_segments_;
  std::vector<Conversion> before_;
  std::vector<Conversion> after_;
  std::byte* scratch_;
  std::size_t reserved_ = 0;
  Scratch path_scratch_;
};

}  // namespace ksscan::impl
