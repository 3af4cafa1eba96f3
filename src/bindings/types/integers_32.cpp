#include "../typed.hpp"

template struct ksscan::impl::Typed<std::int32_t>;
template struct ksscan::impl::Typed<std::uint32_t>;
