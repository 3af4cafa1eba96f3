// rocPRIM's device scan, whose instructions tools/count_instructions.py shows beside ksscan's.
#include <hip/hip_runtime.h>

#include <hip/hip_bfloat16.h>
#include <cstddef>
#include <cstring>
#include <rocprim/device/device_scan.hpp>

template <class T>
hipError_t sum_in_float(void* scratch, std::size_t& bytes, const T* in, T* out, std::size_t size) {
  return rocprim::inclusive_scan<rocprim::default_config, const T*, T*, rocprim::plus<float>,
                                 float>(scratch, bytes, in, out, size);
}

template hipError_t sum_in_float(void*, std::size_t&, const float*, float*, std::size_t);
template hipError_t sum_in_float(void*, std::size_t&, const hip_bfloat16*, hip_bfloat16*,
                                 std::size_t);
