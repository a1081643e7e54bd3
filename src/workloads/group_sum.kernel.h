// The sum of every item's value, which all items get. A group is a power of two up to 256.
#ifndef SUMMED
#define SUMMED u64
#endif
KILN_FUNCTION SUMMED group_sum(SUMMED value, KILN_LOCAL_POINTER SUMMED* scratch) {
  scratch[KILN_ITEM] = value;
  KILN_BARRIER();
  for (u32 reach = KILN_ITEMS / 2; reach > 0; reach /= 2) {
    if (KILN_ITEM < reach) scratch[KILN_ITEM] += scratch[KILN_ITEM + reach];
    KILN_BARRIER();
  }
  return scratch[0];
}
