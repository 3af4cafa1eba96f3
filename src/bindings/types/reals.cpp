#include "../typed.hpp"

template struct ksscan::impl::Typed<float>;
template struct ksscan::impl::Typed<double>;
