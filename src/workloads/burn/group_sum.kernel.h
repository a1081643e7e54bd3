// The sum of every item's value, which all items get. A group is a power of two up to 256.
KILN_FUNCTION u64 group_sum(u64 value, KILN_LOCAL_POINTER u64* scratch) {
  scratch[KILN_ITEM] = value;
  KILN_BARRIER();
  for (u32 reach = KILN_ITEMS / 2; reach > 0; reach /= 2) {
    if (KILN_ITEM < reach) scratch[KILN_ITEM] += scratch[KILN_ITEM + reach];
    KILN_BARRIER();
  }
  return scratch[0];
}
