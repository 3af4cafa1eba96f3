#include "../typed.hpp"

template struct ksscan::impl::Typed<std::int8_t>;
template struct ksscan::impl::Typed<std::uint8_t>;
