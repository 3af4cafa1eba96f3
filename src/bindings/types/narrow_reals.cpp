#include "../typed.hpp"

template struct ksscan::impl::Typed<ksscan::Half>;
template struct ksscan::impl::Typed<ksscan::BFloat16>;
