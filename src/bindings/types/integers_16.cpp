#include "../typed.hpp"

template struct ksscan::impl::Typed<std::int16_t>;
template struct ksscan::impl::Typed<std::uint16_t>;
