// The scan of short segments, and the tables of all block scans. This is included within a target's
// namespace, after its Vectors.
#include "narrow-inl.hpp"
#include "wide-inl.hpp"

// Sklansky's network, in which no lane reads across a head. It has no branch for a segment.
template <class V>
void scan_segments(const SegmentBlock<typename V::Lane>& given) {
  using Vector = typename V::Vector;
  using Tables = Permutations<typename V::Int, V::lanes>;
  const SegmentBlock<typename V::Lane> block = given;  // which no store can change
  const Tables& tables = permutations<typename V::Int, V::lanes>[0];
  const auto after_first = V::moved(tables.previous.data());
  Vector before = V::all(V::neutral);
  for (Index k = 0; k < block.count; k += V::lanes) {
    const Index left = block.count - k;
    const auto heads = static_cast<typename V::Int>(
        (block.heads[k >> 6] >> (k & 63) & (Tables::always - 1)) | Tables::always);
    const auto continues = V::without(heads, tables.own.data());
    const Vector seed = block.seeds != nullptr ? V::load(block.seeds + k) : V::all(block.seed);
    prefetch(block.ahead.data, k * block.ahead.row);
    Vector x = left >= V::lanes ? V::load(block.in + k) : V::load(block.in + k, left);
    x = V::select(continues, x, V::op(seed, x));
    KSSCAN_IMPL_EACH (s, Tables::stages) {
      const Vector lower = V::permute(x, V::indices(tables.stage[s].data()));
      x = V::select(V::without(heads, tables.between[s].data()), V::op(lower, x), x);
    }
    x = V::select(V::without(heads, tables.up_to.data()), V::op(before, x), x);
    if (block.results != nullptr) V::store(x, block.results + k);

    Vector shown = x;
    if (block.exclusive) {
      const Vector previous = V::permute(x, V::indices(tables.previous.data()));
      shown = V::select(continues, V::select(after_first, previous, before), seed);
    }
    if (left >= V::lanes) V::store(shown, block.out + k);
    else V::store(shown, block.out + k, left);
    before = V::permute(x, V::indices(tables.last.data()));
  }
}

template <class V>
void join(typename V::Lane* earlier, const typename V::Lane* later, Index count) {
  for (; count > 0; count -= V::lanes, earlier += V::lanes, later += V::lanes)
    V::store(V::op(V::load(earlier, count), V::load(later, count)), earlier, count);
}

template <class V>
const void* table() {
  static constexpr BlockScans<typename V::Lane> scans{
      V::lanes, V::neutral, V::exact, scan_narrow<V>, scan_wide<V>, scan_segments<V>, join<V>};
  return &scans;
}

template <class Number>
const void* table_of(Operation operation) {
  using Summed = typename Algebra<Number, Operation::sum>::Lane;
  if (operation == Operation::min) return table<Vectors<Number, Operation::min>>();
  if (operation == Operation::max) return table<Vectors<Number, Operation::max>>();
  return table<Vectors<Summed, Operation::sum>>();
}

inline const void* block_scans(Element element, Operation operation) {
  if (element == Element::f32) return table_of<float>(operation);
  if (element == Element::f64) return table_of<double>(operation);
  if (element == Element::i32) return table_of<std::int32_t>(operation);
  if (element == Element::u32) return table_of<std::uint32_t>(operation);
  if (element == Element::i64) return table_of<std::int64_t>(operation);
  return table_of<std::uint64_t>(operation);
}
