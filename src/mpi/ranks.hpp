// The communication of the `across` option. It uses collectives only, so it cannot match a user's
// point-to-point messages.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <exception>
#include <string>
#include <vector>

#include "../arguments/call.hpp"
#include "../error.hpp"
#include "../problem/algebra.hpp"

namespace ksscan::impl {

enum class Failure : unsigned char { none, overflow, other };

// What a rank reports about its part of a call.
struct Piece {
  std::int64_t lines = 0;
  std::uint64_t fingerprint = 0;  // of all else that must be the same on every rank
  bool contributes = false;       // whether it has a value for each line
  Failure failure = Failure::none;
};

class Ranks {
 public:
  Ranks(const Call& call, MPI_Comm comm, bool reverse)
      : call_(call), comm_(comm), reverse_(reverse) {
    int initialised = 0;
    int finalised = 0;
    int inter = 0;
    require(MPI_Initialized(&initialised));
    require(MPI_Finalized(&finalised));
    if (!initialised || finalised) call.fail("across needs MPI to be initialised");
    if (comm == MPI_COMM_NULL) call.fail("across was given MPI_COMM_NULL");
    require(MPI_Comm_test_inter(comm, &inter));
    if (inter) call.fail("across was given an intercommunicator");
    require(MPI_Comm_rank(comm, &rank_));
    require(MPI_Comm_size(comm, &size_));
  }

  int size() const { return size_; }

  // This rank's position in the order of the scan.
  int place() const { return rank_at(rank_); }

  // Runs `step`, and then throws on every rank if it threw on any, or if their pieces do not match.
  template <class Step>
  void collectively(const Piece& piece, const Step& step) {
    or_report_failure(step);
    exchange(piece, "");
  }

  // Returns step(). If that throws, this rank first takes part in the others' next `collectively`,
  // which makes them throw too.
  template <class Step>
  auto or_report_failure(const Step& step) {
    try {
      return step();
    } catch (const OverflowError& error) {
      exchange({.failure = Failure::overflow}, error.what());
      throw;
    } catch (const std::exception& error) {
      exchange({.failure = Failure::other}, error.what());
      throw;
    }
  }

  // Whether any rank has values, as of the latest `collectively`.
  bool any_contributes() const { return any_contributes_; }

  // Whether `scan` takes it. MPI scans only forwards, but a sum backwards is a difference.
  template <class Op, class T>
  bool scans() const {
    return !reverse_ || (OneOf<Op, Plus> && Integer<T> && !OneOf<T, bool>);
  }

  // Folds each of `count` values over the earlier places, if there are any, and over all. The
  // operator is built in, and exact on T.
  template <class Op, class T>
  void scan(const T* own, T* earlier, T* all, int count) const {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Op op = MPI_OP_NULL;
    require(MPI_Type_contiguous(sizeof(T), MPI_BYTE, &type));
    require(MPI_Type_commit(&type));
    require(MPI_Op_create(fold<Op, T>, Integer<T>, &op));  // a minimum tells -0.0 from 0.0 by order
    require(MPI_Exscan(own, earlier, count, type, op, comm_));
    require(MPI_Allreduce(own, all, count, type, op, comm_));
    require(MPI_Op_free(&op));
    require(MPI_Type_free(&type));
    if constexpr (Integer<T>) {
      using Word = wrapping_t<T>;
      for (int k = 0; reverse_ && k < count; ++k) {
        const T through = rank_ > 0 ? Plus{}(earlier[k], own[k]) : own[k];
        earlier[k] = static_cast<T>(static_cast<Word>(all[k]) - static_cast<Word>(through));
      }
    }
  }

  // Gathers all ranks' pieces, which the next two need.
  void gather_pieces(const Piece& own) {
    pieces_.resize(size_);
    require(MPI_Allgather(&own, sizeof own, MPI_BYTE, pieces_.data(), sizeof own, MPI_BYTE, comm_));
  }

  // How many ranks at places [first, last) have values.
  int contributors(int first, int last) const {
    int count = 0;
    for (int at = first; at < last; ++at) count += pieces_[rank_at(at)].contributes;
    return count;
  }

  // Gives every rank `bytes` from each of those contributors, in order and without gaps.
  // fill(slot) writes this rank's.
  template <class Fill>
  void gather(int first, int last, void* buffer, int bytes, const Fill& fill) const {
    std::vector<int> counts(size_);
    std::vector<int> starts(size_);
    for (int at = first, start = 0; at < last; ++at) {
      const int rank = rank_at(at);
      counts[rank] = pieces_[rank].contributes ? bytes : 0;
      starts[rank] = start;
      start += counts[rank];
    }
    if (counts[rank_] > 0) fill(static_cast<std::byte*>(buffer) + starts[rank_]);
    require(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, buffer, counts.data(), starts.data(),
                           MPI_BYTE, comm_));
  }

 private:
  int rank_at(int at) const { return reverse_ ? size_ - 1 - at : at; }

  // MPI's own operators lack 128 bits, and need not wrap or spread NaN. Buffers may be unaligned.
  template <class Op, class T, class Owner = ThisFile>
  static void fold(void* earlier, void* later, int* count, MPI_Datatype* /*type*/) {
    for (std::size_t at = 0; at < *count * sizeof(T); at += sizeof(T)) {
      T pair[2];
      std::memcpy(pair, static_cast<std::byte*>(earlier) + at, sizeof(T));
      std::memcpy(pair + 1, static_cast<std::byte*>(later) + at, sizeof(T));
      pair[1] = Op{}(pair[0], pair[1]);
      std::memcpy(static_cast<std::byte*>(later) + at, pair + 1, sizeof(T));
    }
  }

  // Throws if another rank failed or the pieces do not match, unless this rank is already handling
  // an exception. Only then are all ranks' pieces gathered, to say which.
  void exchange(const Piece& own, const char* reason) {
    const auto lines = static_cast<std::uint64_t>(own.lines);
    const std::uint64_t flags = (own.failure != Failure::none ? 2 : 0) | (own.contributes ? 1 : 0);
    // A bit that differs between ranks ends up set both in a word and in its complement.
    std::uint64_t words[] = {lines, ~lines, own.fingerprint, ~own.fingerprint, flags};
    require(MPI_Allreduce(MPI_IN_PLACE, words, 5, MPI_UINT64_T, MPI_BOR, comm_));
    any_contributes_ = (words[4] & 1) != 0;
    if (((words[0] & words[1]) | (words[2] & words[3]) | (words[4] & 2)) == 0) return;

    gather_pieces(own);
    const auto failed =
        std::ranges::find_if(pieces_, [](auto piece) { return piece.failure != Failure::none; });
    if (failed == pieces_.end()) return require_matching_pieces();

    const int failed_rank = static_cast<int>(failed - pieces_.begin());
    char text[512] = {};
    std::snprintf(text, sizeof text, "%s", reason);
    require(MPI_Bcast(text, sizeof text, MPI_CHAR, failed_rank, comm_));
    if (own.failure != Failure::none) return;
    const std::string message = text + (" (on rank " + std::to_string(failed_rank) + ')');
    if (failed->failure == Failure::overflow) throw OverflowError(message);
    throw Error(message);
  }

  void require_matching_pieces() const {
    using std::to_string;
    const Piece& first = pieces_[0];
    for (int rank = 1; rank < size_; ++rank) {
      const Piece& piece = pieces_[rank];
      if (piece.lines != first.lines) {
        call_.fail("rank " + to_string(rank) + " has " + to_string(piece.lines) +
                   " lines, but rank 0 has " + to_string(first.lines));
      }
      if (piece.fingerprint != first.fingerprint) {
        call_.fail("ranks 0 and " + to_string(rank) +
                   " differ in the extents of the other axes, the accumulator type, `reverse`, "
                   "`checked` or `sequential`");
      }
    }
  }

  void require(int status) const {
    if (status == MPI_SUCCESS) return;
    char text[MPI_MAX_ERROR_STRING] = {};
    int length = 0;
    MPI_Error_string(status, text, &length);
    call_.fail(std::string("MPI failed: ") + text);
  }

  Call call_;
  MPI_Comm comm_;
  bool reverse_;
  int rank_ = 0;
  int size_ = 1;
  bool any_contributes_ = false;
  std::vector<Piece> pieces_;
};

// The value of the option. Headers that do not include <mpi.h> use it as a dependent type.
struct Communicator {
  MPI_Comm comm;

  Ranks ranks(const Call& call, bool reverse = false) const { return {call, comm, reverse}; }
};

}  // namespace ksscan::impl
