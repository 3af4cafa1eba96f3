// The extension module ksscan._core, which hands DLPack arrays to the C interface.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <fstream>
#include <optional>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "../tensors.hpp"

namespace ksscan::impl {
namespace {

namespace nb = nanobind;

// Whether this process is the child of a fork and has run no new program since. Linux says so in
// the flag PF_FORKNOEXEC, in the seventh field after the program's name.
bool is_fork() {
  std::string text;
  std::getline(std::ifstream("/proc/self/stat"), text, '\0');
  std::istringstream fields(text.substr(text.rfind(')') + 1));
  for (int k = 0; k < 6; ++k) fields >> text;
  unsigned flags = 0;
  fields >> flags;
  return (flags & 0x40U) != 0;
}

// GNU OpenMP hangs if the child of a fork uses threads after its parent has, in any library.
bool forked = false;

// Calls a function that takes the GIL. While Python exits, it ends a daemon thread that does so by
// unwinding its stack, which would abort in nanobind. So the thread waits, as from Python 3.14 on.
template <class Function>
auto or_wait_for_exit(const Function& function) {
  try {
    return function();
  } catch (const std::exception&) {
    throw;
  } catch (...) {
    for (;;) pause();
  }
}

// Releases the GIL for as long as it lives.
class Unlocked {
 public:
  Unlocked() = default;
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() {  // NOLINT(bugprone-exception-escape): taking the GIL throws no C++ exception
    or_wait_for_exit([&] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

TypeCode type_of(nb::dlpack::dtype dtype) {
  using Code = nb::dlpack::dtype_code;
  using enum ElementType::Kind;
  const int bytes = dtype.lanes == 1 ? dtype.bits / 8 : 0;
  switch (static_cast<Code>(dtype.code)) {
    case Code::Float:
      return find_type(real, bytes);
    case Code::Bfloat:
      return find_type(bfloat, bytes);
    case Code::Int:
      return find_type(signed_integer, bytes);
    case Code::UInt:
      return find_type(unsigned_integer, bytes);
    case Code::Bool:
      return find_type(boolean, bytes);
    default:
      return 0;
  }
}

// An array that Python lends for one call: None, an object or capsule of DLPack, or a tuple of one
// whose 16-bit elements are the bits of bfloat16 numbers, which NumPy cannot export.
class Borrowed {
 public:
  Borrowed(const char* name, nb::handle given) {
    if (given.is_none()) return;
    const bool bfloat_bits = nb::isinstance<nb::tuple>(given);
    if (nb::try_cast(bfloat_bits ? nb::handle(given[0]) : given, array_, false)) {
      const bool relabel = bfloat_bits && array_.itemsize() == 2;
      tensor_ = {const_cast<void*>(array_.data()),
                 relabel ? TypeCode{KSSCAN_BFLOAT16} : type_of(array_.dtype()),
                 {array_.shape_ptr(), array_.ndim()},
                 array_.stride_ptr()};
    }
    if (tensor_.type == 0) {
      throw nb::type_error(("ksscan: " + std::string(name) + " cannot be read by DLPack").c_str());
    }
    if (array_.device_type() != nb::device::cpu::value) restore_signs();
  }

  const Tensor& tensor() const { return tensor_; }

  std::int32_t gpu_backend() const {
    return array_.device_type() == nb::device::rocm::value ? KSSCAN_HIP : KSSCAN_CUDA;
  }

 private:
  // CuPy 14 divides a stride in bytes by the element's size without a sign, which makes a negative
  // one huge. Multiplying it back gives the bytes again.
  void restore_signs() {
    const std::span given(array_.stride_ptr(), array_.ndim());
    if (std::ranges::all_of(given, [](std::int64_t stride) { return stride < (1LL << 59); }))
      return;
    const std::size_t bytes = array_.itemsize();
    for (const std::int64_t stride : given) {
      const auto in_bytes = static_cast<std::int64_t>(static_cast<std::uint64_t>(stride) * bytes);
      strides_.push_back(in_bytes / static_cast<std::int64_t>(bytes));
    }
    tensor_.strides = strides_.data();
  }

  nb::ndarray<nb::ro> array_;
  std::vector<std::int64_t> strides_;
  Tensor tensor_;
};

// Raises the C interface's message as Python's, in which `in` is `x`.
[[noreturn]] void raise(const StatusError& error, const std::string& x) {
  std::string reason = error.what();
  reason.erase(0, reason.find(' ') + 1);
  if (reason.starts_with("in ")) reason.replace(0, 2, x);
  if (reason.ends_with(" in")) reason.replace(reason.size() - 2, 2, x);
  if (error.status == KSSCAN_UNSUPPORTED) reason = x + " is on a GPU, but " + reason;
  reason = "ksscan: " + reason;
  if (error.status == KSSCAN_FAILED) throw std::runtime_error(reason);
  if (error.status == KSSCAN_OVERFLOW) throw std::overflow_error(reason);
  throw nb::value_error(reason.c_str());
}

// The caller has checked that the arrays are on one device, and that it may write the outputs.
// It gives an allocator for a GPU. DLPack cannot tell, as managed memory may be a host's array.
void scan(std::int32_t op, std::int64_t axis, bool exclusive, bool reverse, bool offsets,
          nb::handle x, nb::handle a, nb::handle init, nb::handle segments, nb::handle out,
          nb::handle total, std::uintptr_t stream, nb::handle allocate) {
  const char* const x_name = has_factors(op) ? "b" : "x";
  const Borrowed arrays[] = {{x_name, x},    {"out", out},     {"a", a},
                             {"init", init}, {"total", total}, {"segments", segments}};
  const TensorScan call{.in = arrays[0].tensor(),
                        .out = arrays[1].tensor(),
                        .a = arrays[2].tensor(),
                        .init = arrays[3].tensor(),
                        .total = arrays[4].tensor(),
                        .segments = arrays[5].tensor(),
                        .op = op,
                        .axis = axis,
                        .exclusive = exclusive,
                        .reverse = reverse,
                        .offsets = offsets,
                        .backend = allocate.is_none() ? KSSCAN_HOST : arrays[0].gpu_backend(),
                        .stream = reinterpret_cast<void*>(stream),
                        .threads = forked ? 1 : 0};
  std::optional<Borrowed> scratch;
  try {
    const Unlocked unlocked;
    scan_tensors(call, [&](std::size_t bytes) {
      std::optional<nb::gil_scoped_acquire> locked;
      const nb::object memory = or_wait_for_exit([&] {
        locked.emplace();
        return allocate(bytes);
      });
      return scratch.emplace("scratch", memory).tensor().data;
    });
  } catch (const StatusError& error) {
    raise(error, x_name);
  }
}

}  // namespace
}  // namespace ksscan::impl

NB_MODULE(_core, module) {
  using namespace ksscan::impl;
  using namespace nanobind::literals;
  forked = is_fork();
  pthread_atfork(nullptr, nullptr, [] { forked = true; });

  nanobind::list names;
  for (const ElementType& type : element_types) names.append(type.name);
  module.attr("TYPE_NAMES") = nanobind::tuple(names);
  module.def("scan", scan, "op"_a, "axis"_a, "exclusive"_a, "reverse"_a, "offsets"_a, "x"_a,
             "a"_a.none(), "init"_a.none(), "segments"_a.none(), "out"_a, "total"_a.none(),
             "stream"_a, "allocate"_a.none());
}
