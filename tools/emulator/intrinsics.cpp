// Models of AMD's instructions. retarget.py turns llvm.amdgcn.x.y into a call of amdgcn_x_y, and
// one that is missing here stops the test when it is reached.
#include <bit>
#include <cmath>
#include <optional>

#include "emulator.hpp"
#include "machine.hpp"

using emulator::current;
using emulator::Step;
using std::uint32_t;
using std::uint64_t;

extern "C" {
int emulator_position;  // Compiled code sets this before each instruction that involves the wave.
}

namespace {

// An i1 arrives with junk in its upper bits.
struct Flag {
  unsigned char bits;
  explicit operator bool() const { return bits & 1; }
};

int own_lane() { return current.lane->index; }
uint64_t lanes_below() { return (uint64_t{1} << own_lane()) - 1; }

void meet(uint64_t operand = 0, Step step = Step::plain) {
  current.lane->wait(step, emulator_position, operand);
}

// What `lane` brought to the step just taken, if it took part.
std::optional<uint64_t> operand_of(int lane) {
  if (lane < 0 || !(current.wave->active >> lane & 1)) return std::nullopt;
  return current.wave->operands[lane];
}

template <class Word>
Word shuffle(Word value, int source) {
  meet(value);
  return static_cast<Word>(operand_of(source).value_or(emulator::junk * 0x100000001));
}

template <class Word>
Word read_first_lane(Word value) {
  meet(value);
  return static_cast<Word>(*operand_of(std::countr_zero(current.wave->active)));
}

uint64_t ballot(Flag predicate) {
  meet(static_cast<bool>(predicate));
  uint64_t votes = 0;
  for (int lane = 0; lane < emulator::max_wave_size; ++lane) {
    votes |= operand_of(lane).value_or(0) << lane;
  }
  return votes;
}

// The lane that a data-parallel-primitive control selects, or -1. Rows have 16 lanes.
int dpp_source(int control) {
  const int lane = own_lane(), row = lane & ~15, column = lane & 15, count = control & 15;
  const bool gfx9 = emulator::wave_size() == 64;
  if (control <= 0xff) return (lane & ~3) | (control >> 2 * (lane & 3) & 3);  // quad_perm
  if (control >> 4 == 0x10) return column + count < 16 ? lane + count : -1;   // row_shl
  if (control >> 4 == 0x11) return column >= count ? lane - count : -1;       // row_shr
  if (control >> 4 == 0x12) return row | ((column - count) & 15);             // row_ror
  if (control == 0x142 && gfx9) return row - 1;                               // row_bcast:15
  if (control == 0x143 && gfx9) return lane >= 32 ? 31 : -1;                  // row_bcast:31
  if (control == 0x130 && gfx9) return lane < 63 ? lane + 1 : -1;             // wave_shl:1
  if (control == 0x138 && gfx9) return lane - 1;                              // wave_shr:1
  if (control == 0x140) return row | (15 - column);                           // row_mirror
  if (control >> 4 == 0x15 && !gfx9) return row | count;                      // row_share
  emulator::stop("no model of DPP control " + std::to_string(control));
}

}  // namespace

extern "C" {

void emulator_step(int position) { current.lane->wait(Step::plain, position); }
void emulator_global_read() { ++emulator::last_launch.loads; }
void emulator_global_write(int position) {
  ++emulator::last_launch.stores;
  current.lane->wait(Step::global_write, position);
}
void emulator_unmodelled(const char* name) { emulator::stop(std::string("no model of ") + name); }
void emulator_assert(const char* text) {
  emulator::stop(std::string("a kernel aborted: ") + (text != nullptr ? text : ""));
}

uint32_t amdgcn_workitem_id_x() { return current.lane->thread[0]; }
uint32_t amdgcn_workitem_id_y() { return current.lane->thread[1]; }
uint32_t amdgcn_workitem_id_z() { return current.lane->thread[2]; }
uint32_t amdgcn_workgroup_id_x() { return current.block[0]; }
uint32_t amdgcn_workgroup_id_y() { return current.block[1]; }
uint32_t amdgcn_workgroup_id_z() { return current.block[2]; }

// The hidden kernel arguments of code object version 5, from which gridDim and blockDim come.
const void* amdgcn_implicitarg_ptr() {
  static struct {
    emulator::Extents grid;
    std::array<std::uint16_t, 3> block;
    std::array<std::byte, 238> unused;
  } hidden;
  hidden.grid = current.launch->grid;
  for (int i = 0; i < 3; ++i) hidden.block[i] = current.launch->block[i];
  return &hidden;
}

// Only the first argument is there.
const void* amdgcn_kernarg_segment_ptr() { return current.launch->arguments[0]; }

void amdgcn_s_barrier() { meet(0, Step::barrier); }
void amdgcn_s_sleep(int) { meet(0, Step::sleep); }
void amdgcn_s_waitcnt(int) {}
void amdgcn_wave_barrier() { meet(); }

uint32_t amdgcn_mbcnt_lo(uint32_t mask, uint32_t base) {
  return base + std::popcount(mask & lanes_below());
}
uint32_t amdgcn_mbcnt_hi(uint32_t mask, uint32_t base) {
  return base + std::popcount(mask & lanes_below() >> 32);
}

uint32_t amdgcn_ballot_i32(Flag predicate) { return static_cast<uint32_t>(ballot(predicate)); }
uint64_t amdgcn_ballot_i64(Flag predicate) { return ballot(predicate); }

uint32_t amdgcn_readfirstlane_i32(uint32_t value) { return read_first_lane(value); }
uint64_t amdgcn_readfirstlane_i64(uint64_t value) { return read_first_lane(value); }
uint32_t amdgcn_readlane_i32(uint32_t value, int lane) { return shuffle(value, lane); }
uint64_t amdgcn_readlane_i64(uint64_t value, int lane) { return shuffle(value, lane); }

uint32_t amdgcn_ds_bpermute(int byte_address, uint32_t value) {
  return shuffle(value, byte_address >> 2 & (emulator::wave_size() - 1));
}

uint32_t amdgcn_ds_swizzle(uint32_t value, int pattern) {
  if (pattern & 0x8000) emulator::stop("no model of ds_swizzle mode " + std::to_string(pattern));
  const int keep = pattern & 31, set = pattern >> 5 & 31, flip = pattern >> 10 & 31;
  return shuffle(value, ((own_lane() & (32 | keep)) | set) ^ flip);
}

uint32_t amdgcn_update_dpp_i32(uint32_t old, uint32_t value, int control, int rows, int banks,
                               Flag zero_if_no_source) {
  ++emulator::last_launch.dpp_moves;
  meet(value);
  const int lane = own_lane();
  if (!(rows >> lane / 16 & 1) || !(banks >> lane % 16 / 4 & 1)) return old;
  return operand_of(dpp_source(control)).value_or(zero_if_no_source ? 0 : old);
}

// Each lane reads the lane of the neighbouring row that its four bits of `high` and `low` select.
uint32_t amdgcn_permlanex16_i32(uint32_t old, uint32_t value, uint32_t low, uint32_t high, Flag,
                                Flag zero_if_no_source) {
  meet(value);
  const int lane = own_lane();
  const int column = (uint64_t{high} << 32 | low) >> 4 * (lane & 15) & 15;
  return operand_of(((lane & ~15) ^ 16) | column).value_or(zero_if_no_source ? 0 : old);
}

uint32_t amdgcn_perm(uint32_t high, uint32_t low, uint32_t selectors) {
  uint32_t result = 0;
  for (int k = 0; k < 32; k += 8) {
    const uint32_t selector = selectors >> k & 0xff;
    if (selector >= 8 && selector < 12) emulator::stop("no model of v_perm_b32's sign selectors");
    const uint64_t byte =
        selector < 8 ? (uint64_t{high} << 32 | low) >> 8 * selector : (selector == 12 ? 0 : 0xff);
    result |= (byte & 0xff) << k;
  }
  return result;
}

// The hardware's are approximations, good to about one unit in the last place.
float amdgcn_rcp_f32(float x) { return 1 / x; }
double amdgcn_rcp_f64(double x) { return 1 / x; }
float amdgcn_sqrt_f32(float x) { return std::sqrt(x); }
float amdgcn_rsq_f32(float x) { return 1 / std::sqrt(x); }
double amdgcn_rsq_f64(double x) { return 1 / std::sqrt(x); }
float amdgcn_exp2_f32(float x) { return std::exp2(x); }
float amdgcn_log_f32(float x) { return std::log2(x); }

}  // extern "C"
