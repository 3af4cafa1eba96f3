#include "cases/entries/lines.hpp"

namespace bench {

const Entrant<KsscanLines<ksscan::Plus>> ksscan_sum;

}  // namespace bench
