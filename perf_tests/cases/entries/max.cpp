#include "cases/entries/lines.hpp"

namespace bench {

const Entrant<KsscanLines<ksscan::Maximum>> ksscan_max;

}  // namespace bench
