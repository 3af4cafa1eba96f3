#include "../typed.hpp"

template struct ksscan::impl::Typed<std::int64_t>;
template struct ksscan::impl::Typed<std::uint64_t>;
