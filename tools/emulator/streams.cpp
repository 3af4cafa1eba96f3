// Streams, events and captured graphs. A stream is a queue, which the host runs when it waits.
#include <cstdint>
#include <deque>
#include <list>
#include <memory>
#include <utility>
#include <vector>

#include "runtime.hpp"

// NOLINTBEGIN(readability-identifier-naming): HIP declares these types
struct ihipGraph {
  std::vector<std::function<void()>> nodes;
  bool invalidated = false;
};

struct hipGraphExec : ihipGraph {};

struct ihipStream_t {
  bool blocking;  // whether the null stream waits for it
  std::deque<std::function<void()>> queue{};
  std::unique_ptr<ihipGraph> capture{};

  void run_one() {
    const auto work = std::move(queue.front());
    queue.pop_front();
    work();
  }
  void run_all() {
    while (!queue.empty()) run_one();
  }
};

struct ihipEvent_t {
  hipStream_t stream = nullptr;
  std::shared_ptr<bool> reached = std::make_shared<bool>(true);

  void wait() const {
    while (!*reached) stream->run_one();
  }
};
// NOLINTEND(readability-identifier-naming)

namespace {

using emulator::fail;
using emulator::runtime_mutex;

std::list<ihipStream_t> streams;

hipError_t invalidate(ihipGraph& capture, hipError_t error) {
  capture.invalidated = true;
  return fail(error);
}

// Runs the queues of all streams, or of those that the null stream waits for.
hipError_t synchronize(bool blocking_only) {
  const std::scoped_lock lock(runtime_mutex);
  for (ihipStream_t& stream : streams) {
    if (blocking_only && !stream.blocking) continue;
    if (stream.capture) return invalidate(*stream.capture, hipErrorStreamCaptureImplicit);
    stream.run_all();
  }
  return hipSuccess;
}

}  // namespace

hipError_t emulator::enqueue(hipStream_t stream, std::function<void()> work) {
  const std::scoped_lock lock(runtime_mutex);
  if (stream == nullptr) {
    if (const hipError_t error = synchronize(true)) return error;
    work();
  } else if (stream->capture) {
    if (stream->capture->invalidated) return fail(hipErrorStreamCaptureInvalidated);
    stream->capture->nodes.push_back(std::move(work));
  } else {
    stream->queue.push_back(std::move(work));
  }
  return hipSuccess;
}

extern "C" {

hipError_t hipDeviceSynchronize() { return synchronize(false); }

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  const std::scoped_lock lock(runtime_mutex);
  *stream = &streams.emplace_back(flags != hipStreamNonBlocking);
  return hipSuccess;
}

hipError_t hipStreamCreate(hipStream_t* stream) {
  return hipStreamCreateWithFlags(stream, hipStreamDefault);
}

// The stream stays in the list, so that no later one has its handle.
hipError_t hipStreamDestroy(hipStream_t stream) { return hipStreamSynchronize(stream); }

hipError_t hipStreamSynchronize(hipStream_t stream) {
  if (stream == nullptr) return synchronize(true);
  const std::scoped_lock lock(runtime_mutex);
  if (stream->capture) return invalidate(*stream->capture, hipErrorStreamCaptureUnsupported);
  stream->run_all();
  return hipSuccess;
}

// A host that polls must see the stream finish.
hipError_t hipStreamQuery(hipStream_t stream) { return hipStreamSynchronize(stream); }

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned) {
  *event = new ihipEvent_t;
  return hipSuccess;
}

hipError_t hipEventCreate(hipEvent_t* event) { return hipEventCreateWithFlags(event, 0); }

hipError_t hipEventDestroy(hipEvent_t event) {
  delete event;
  return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  const std::scoped_lock lock(runtime_mutex);
  *event = {stream, std::make_shared<bool>(stream != nullptr && stream->capture)};
  return emulator::enqueue(stream, [reached = event->reached] { *reached = true; });
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  const std::scoped_lock lock(runtime_mutex);
  event->wait();
  return hipSuccess;
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned) {
  return emulator::enqueue(stream, [recorded = *event] { recorded.wait(); });
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode) {
  const std::scoped_lock lock(runtime_mutex);
  if (stream == nullptr || stream->capture) return fail(hipErrorStreamCaptureUnsupported);
  stream->capture = std::make_unique<ihipGraph>();
  return hipSuccess;
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  const std::scoped_lock lock(runtime_mutex);
  *status = stream == nullptr || !stream->capture ? hipStreamCaptureStatusNone
            : stream->capture->invalidated        ? hipStreamCaptureStatusInvalidated
                                                  : hipStreamCaptureStatusActive;
  return hipSuccess;
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
  const std::scoped_lock lock(runtime_mutex);
  auto capture = std::move(stream->capture);
  *graph = capture && !capture->invalidated ? capture.release() : nullptr;
  return *graph != nullptr ? hipSuccess : fail(hipErrorStreamCaptureInvalidated);
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* executable, hipGraph_t graph,
                                        unsigned long long) {
  *executable = new hipGraphExec{*graph};
  return hipSuccess;
}

hipError_t hipGraphInstantiate(hipGraphExec_t* executable, hipGraph_t graph, hipGraphNode_t*, char*,
                               size_t) {
  return hipGraphInstantiateWithFlags(executable, graph, 0);
}

hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream) {
  return emulator::enqueue(stream, [nodes = executable->nodes] {
    for (const auto& node : nodes) node();
  });
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  delete graph;
  return hipSuccess;
}

hipError_t hipGraphExecDestroy(hipGraphExec_t executable) {
  delete executable;
  return hipSuccess;
}

}  // extern "C"
