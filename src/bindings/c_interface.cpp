// The entry points of the C interface, which turn exceptions into statuses.
#include <algorithm>
#include <cstdio>
#include <string>

#include "../arguments/overlap.hpp"
#include "../problem/path_plan.hpp"
#include "request.hpp"
#include "schedule.hpp"

namespace ksscan::impl {
namespace {

// A scan that is given one byte does not touch it.
void require_own_memory(const Request& request, const void* scratch, std::size_t bytes) {
  if (bytes <= 1) return;
  const auto extent = static_cast<std::int64_t>(std::min(bytes, std::size_t{1} << 55));
  const Operand given{.role = "scratch",
                      .data = scratch,
                      .item_bytes = 1,
                      .rank = 1,
                      .extent = {extent},
                      .stride = {1}};
  for (const TypedArray* array :
       {&request.in, &request.out, &request.a, &request.init, &request.total, &request.segments})
    require_disjoint(c_call, given, *array);
}

void scan(const ksscan_args* args, void* scratch, std::size_t* scratch_bytes) {
  const Request request = read_request(args, scratch != nullptr);
  if (scratch_bytes == nullptr) c_call.fail("scratch_bytes is null");
  if (scratch != nullptr) require_own_memory(request, scratch, *scratch_bytes);
  const Schedule schedule(request, scratch);
  if (scratch == nullptr) {
    *scratch_bytes = schedule.scratch_bytes();
  } else if (*scratch_bytes < schedule.scratch_bytes()) {
    throw ScratchTooSmall("scratch has " + std::to_string(*scratch_bytes) + " bytes but needs " +
                          std::to_string(schedule.scratch_bytes()));
  } else {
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
    scan(args, scratch, scratch_bytes);
    return KSSCAN_SUCCESS;
  } catch (const Unsupported& error) {
    return report(KSSCAN_UNSUPPORTED, error.what());
  } catch (const ScratchTooSmall& error) {
    return report(KSSCAN_SCRATCH_TOO_SMALL, error.what());
  } catch (const LaunchError& error) {
    return report(KSSCAN_FAILED, error.what());
  } catch (const ksscan::OverflowError& error) {
    return report(KSSCAN_OVERFLOW, error.what());
  } catch (const ksscan::Error& error) {
    return report(KSSCAN_INVALID_ARGUMENT, error.what());
  } catch (const std::exception& error) {
    return report(KSSCAN_FAILED, error.what());
  } catch (...) {
    return report(KSSCAN_FAILED, "unknown exception");
  }
}

const char* ksscan_error_message() { return ksscan::impl::message; }
