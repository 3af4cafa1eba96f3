// The entry points of the C interface, which check its fields and turn exceptions into statuses.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string>

#include "../arguments/overlap.hpp"
#include "../base/tools.hpp"
#include "schedule.hpp"

namespace ksscan::impl {
namespace {

// The caller's struct may be older and so shorter than ours, or newer and longer.
ksscan_args read_args(const ksscan_args* given) {
  constexpr std::size_t first_size = offsetof(ksscan_args, backend) + sizeof(std::int32_t);
  constexpr std::size_t size_limit = 4096;
  if (given == nullptr) c_call.fail("args is null");
  if (given->size < first_size || given->size > size_limit) {
    c_call.fail("size is " + std::to_string(given->size) + " but must be sizeof(ksscan_args)");
  }

  ksscan_args args{};
  const std::size_t known = std::min(given->size, sizeof args);
  std::memcpy(&args, given, known);
  const auto* const bytes = reinterpret_cast<const char*>(given);
  if (std::any_of(bytes + known, bytes + given->size, [](char byte) { return byte != 0; })) {
    throw Refusal(KSSCAN_UNSUPPORTED, "args sets a field that is newer than this library");
  }
  return args;
}

void check_fields(const ksscan_args& args) {
  const auto require_type = [](const char* field, TypeCode type, bool needed) {
    if (type != 0 || needed) require_range(field, type, 1, element_types.back().code);
  };
  require_range("op", args.op, KSSCAN_SUM, KSSCAN_RESET_RECURRENCE);
  require_type("in_type", args.in_type, true);
  require_type("out_type", args.out_type, true);
  require_type("a_type", args.a_type, args.a != nullptr || has_factors(args.op));
  require_type("init_type", args.init_type, args.init != nullptr || args.init_value != nullptr);
  require_type("total_type", args.total_type, args.total != nullptr);
  require_type("keys_type", args.keys_type, args.keys != nullptr);
  if (args.segments_type != 0 || args.segments != nullptr || args.segment_count != 0) {
    require_range("segments_type", args.segments_type, KSSCAN_INT8, KSSCAN_UINT64);
  }
  require_range("segment_count", args.segment_count, 0, max_elements - 1);
  require_range("rank", args.rank, 1, max_rank);
  require_range("backend", args.backend, KSSCAN_HOST, KSSCAN_HIP);
  require_range("threads", args.threads, 0, INT32_MAX);
  if (args.extents == nullptr) c_call.fail("extents is null");
  if (args.init_value == nullptr) return;
  if (args.init != nullptr) c_call.fail("init and init_value are both set");
  if (element_type(args.init_type).is_complex() && !element_type(args.out_type).is_complex())
    c_call.fail("init_value is complex, but out_type is not");
}

Request request_of(const ksscan_args& args, bool addresses) {
  TensorScan scan{{.target = {args.backend, args.stream, args.threads},
                   .op = args.op,
                   .axis = args.axis,
                   .exclusive = args.exclusive != 0,
                   .reverse = args.reverse != 0,
                   .offsets = args.offsets != 0,
                   .reproducible = args.reproducible != 0}};
  std::int64_t extents[max_rank] = {};
  std::copy_n(args.extents, args.rank, extents);
  // An axis that is out of range is reported later.
  std::int64_t& length = extents[(args.axis % args.rank + args.rank) % args.rank];
  const auto add = [&](TensorScan::Role role, const void* data, TypeCode type,
                       const auto* strides) {
    if (type != 0) scan.tensors[role] = {data, type, std::span(extents).first(args.rank), strides};
  };
  add(TensorScan::in, args.in, args.in_type, args.in_strides);
  add(TensorScan::a, args.a, args.a_type, args.a_strides);
  add(TensorScan::keys, args.keys, args.keys_type, args.keys_strides);
  length += scan.offsets && length < max_elements ? 1 : 0;
  add(TensorScan::out, args.out, args.out_type, args.out_strides);
  length = args.segments_type != 0 ? args.segment_count : 1;
  if (!args.init_value) add(TensorScan::init, args.init, args.init_type, args.init_strides);
  add(TensorScan::total, args.total, args.total_type, args.total_strides);
  if (++length; args.segments_type != 0) {
    scan.tensors[TensorScan::segments] = {
        args.segments, args.segments_type, {&length, 1}, args.segments_strides};
  }

  Request request = read_request(scan, addresses);
  if (args.init_value != nullptr) {
    std::memcpy(request.init_value.emplace(Scalar{args.init_type}).bytes, args.init_value,
                static_cast<std::size_t>(element_type(args.init_type).bytes));
  }
  return request;
}

// A scan that is given one byte does not touch it.
void require_own_memory(const Request& request, const void* scratch, std::size_t bytes) {
  if (bytes <= 1) return;
  const auto extent = static_cast<std::int64_t>(std::min<std::size_t>(bytes, max_elements));
  const Operand given{.role = "scratch",
                      .data = scratch,
                      .item_bytes = 1,
                      .rank = 1,
                      .extent = {extent},
                      .stride = {1}};
  for (const auto array : request_arrays) require_disjoint(c_call, given, request.*array);
}

void scan(const ksscan_args& args, void* scratch, std::size_t* scratch_bytes) {
  check_fields(args);
  const Request request = request_of(args, scratch != nullptr);
  if (scratch_bytes == nullptr) c_call.fail("scratch_bytes is null");
  if (scratch != nullptr) require_own_memory(request, scratch, *scratch_bytes);
  const Schedule schedule(request, scratch);
  if (scratch == nullptr) {
    *scratch_bytes = schedule.scratch_bytes();
  } else if (*scratch_bytes < schedule.scratch_bytes()) {
    throw Refusal(KSSCAN_SCRATCH_TOO_SMALL, "scratch has " + std::to_string(*scratch_bytes) +
                                                " bytes but needs " +
                                                std::to_string(schedule.scratch_bytes()));
  } else {
    const auto region = tools_region("ksscan::scan");
    schedule.run();
  }
}

// Not a string, so that reporting a failure cannot fail.
thread_local char message[512];

int report(int status, const char* reason) {
  const bool named = status != KSSCAN_FAILED;
  std::snprintf(message, sizeof message, "%s%s", named ? "" : "ksscan_scan: ", reason);
  return status;
}

}  // namespace
}  // namespace ksscan::impl

int32_t ksscan_scan(const ksscan_args* args, void* scratch, size_t* scratch_bytes) {
  using namespace ksscan::impl;
  try {
    message[0] = '\0';
    scan(read_args(args), scratch, scratch_bytes);
    return KSSCAN_SUCCESS;
  } catch (const std::exception& error) {
    return report(status_of(error), error.what());
  } catch (...) {
    return report(KSSCAN_FAILED, "unknown exception");
  }
}

const char* ksscan_error_message() { return ksscan::impl::message; }
