// The extension module ksscan._core, which scans DLPack arrays.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdint>
#include <exception>
#include <fstream>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>

#include "../../error.hpp"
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

using Borrowed = nb::ndarray<nb::ro>;

// Reads an array that Python lends for one call, and which `array` holds meanwhile. It is an object
// or capsule of DLPack, or a tuple of one whose 16-bit elements are the bits of bfloat16 numbers,
// which NumPy cannot export.
Tensor tensor_of(const char* name, nb::handle given, Borrowed& array) {
  const bool bfloat_bits = nb::isinstance<nb::tuple>(given);
  const bool readable = nb::try_cast(bfloat_bits ? nb::handle(given[0]) : given, array, false);
  const auto bytes = static_cast<int>(readable && array.dtype().lanes == 1 ? array.itemsize() : 0);
  const auto kind = static_cast<ElementType::Kind>(bytes > 0 ? array.dtype().code : 0);
  const TypeCode type = find_type(bfloat_bits ? ElementType::Kind::bfloat : kind, bytes);
  if (type == 0)
    throw nb::type_error(("ksscan: " + std::string(name) + " cannot be read by DLPack").c_str());
  Tensor tensor(array.data(), type, {array.shape_ptr(), array.ndim()}, array.stride_ptr());
  // CuPy 14 divides a stride in bytes by the element's size without a sign, which makes a negative
  // one huge. Multiplying it back gives the bytes again.
  for (std::int64_t& stride : tensor.strides)
    stride = static_cast<std::int64_t>(static_cast<std::uint64_t>(stride) * bytes) / bytes;
  return tensor;
}

// Runs the scan without the GIL. Raises its message as Python's, in which `in` is `x`.
std::size_t run(const TensorScan& call, void* scratch, const char* x) try {
  const auto lock = [](auto* state) { or_wait_for_exit([&] { PyEval_RestoreThread(state); }); };
  const std::unique_ptr<PyThreadState, decltype(lock)> unlocked(PyEval_SaveThread());
  return scan_tensors(call, scratch);
} catch (const Error& error) {
  const std::int32_t status = status_of(error);
  std::string reason = error.what();
  if (status == KSSCAN_FAILED) throw std::runtime_error("ksscan: " + reason);
  reason.erase(0, reason.find(' ') + 1);
  if (reason.starts_with("in ")) reason.replace(0, 2, x);
  if (reason.ends_with(" in")) reason.replace(reason.size() - 2, 2, x);
  if (status == KSSCAN_UNSUPPORTED) reason = x + (" is on a GPU, but " + reason);
  reason = "ksscan: " + reason;
  if (status == KSSCAN_OVERFLOW) throw std::overflow_error(reason);
  throw nb::value_error(reason.c_str());
}

// `options` is a Scan of _scan.py, and `arrays` has one or None for each role.
//
// The caller has checked that the arrays are on one device, and that it may write the outputs.
// It gives an allocator for a GPU. DLPack cannot tell, as managed memory may be a host's array.
void scan(nb::handle options, nb::handle arrays, std::uintptr_t stream, nb::handle allocate) {
  const auto flag = [&](int k) { return nb::cast<bool>(options[k]); };
  const Target target{KSSCAN_HOST, reinterpret_cast<void*>(stream), forked ? 1 : 0};
  const auto op = nb::cast<std::int32_t>(options[1]), axis = nb::cast<std::int32_t>(options[2]);
  TensorScan call{{target, op, axis, flag(3), flag(4), flag(5), flag(6), flag(7)}};
  const char* const x = has_factors(call.op) ? "b" : "x";
  Borrowed borrowed[TensorScan::roles + 1];
  for (std::size_t role = 0; role < TensorScan::roles; ++role) {
    const nb::object given = arrays[role];
    if (given.is_none()) continue;
    call.tensors[role] = tensor_of(role == 0 ? x : TensorScan::names[role], given, borrowed[role]);
  }
  if (!allocate.is_none())
    call.target.backend =
        borrowed[0].device_type() == nb::device::rocm::value ? KSSCAN_HIP : KSSCAN_CUDA;
  if (const std::size_t bytes = run(call, nullptr, x)) {
    const nb::object memory = or_wait_for_exit([&] { return allocate(bytes); });
    const Tensor scratch = tensor_of("scratch", memory, borrowed[TensorScan::roles]);
    run(call, const_cast<void*>(scratch.data), x);
  }
}

}  // namespace
}  // namespace ksscan::impl

NB_MODULE(_core, module) {
  using namespace ksscan::impl;
  using namespace nanobind::literals;
  forked = is_fork();
  pthread_atfork(nullptr, nullptr, [] { forked = true; });

  module.def("scan", scan, "options"_a, "arrays"_a, "stream"_a, "allocate"_a.none());
}
