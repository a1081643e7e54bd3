// Labels the clusters of each module's cells, and delivers how many there are. A cell is two words,
// its column (channel0) and its row (channel1). Until the last pass, a cell's label is the index of
// an earlier cell of its cluster, or its own.

#define COLUMN(i) cells[2 * (u64)(i)]
#define ROW(i) cells[2 * (u64)(i) + 1]

// For labels in global and in local memory, which OpenCL tells apart.
#define UNION_FIND(root, unite, number, SPACE)                \
  KILN_FUNCTION u32 root(SPACE u32* labels, u32 i) {          \
    while (labels[i] != i) i = labels[i] = labels[labels[i]]; \
    return i;                                                 \
  }                                                           \
  KILN_FUNCTION u32 unite(SPACE u32* labels, u32 a, u32 b) {  \
    labels[a < b ? b : a] = a < b ? a : b;                    \
    return a < b ? a : b;                                     \
  }                                                           \
  KILN_FUNCTION u32 number(SPACE u32* labels, u32 count) {    \
    u32 clusters = 0;                                         \
    for (u32 i = 0; i < count; ++i) {                         \
      const u32 earlier = labels[i];                          \
      labels[i] = clusters + 1;                               \
      clusters += earlier == i ? 1 : 0;                       \
      labels[i] = labels[earlier];                            \
    }                                                         \
    return clusters;                                          \
  }
UNION_FIND(root_of, unite, number_clusters, KILN_GLOBAL)

// SparseCCL as Hennequin, Couturier, Gligorov and Lacassagne published it in 2019.
KILN_FUNCTION u32 published_root(KILN_GLOBAL const u32* labels, u32 i) {
  while (labels[i] != i) i = labels[i];
  return i;
}
KILN_FUNCTION u32 label_as_published(KILN_GLOBAL const u32* cells, KILN_GLOBAL u32* labels,
                                     u32 count) {
  u32 start = 0;
  for (u32 i = 0; i < count; ++i) {
    u32 own = labels[i] = i;
    for (u32 j = start; j < i; ++j) {
      const i64 apart = (i64)COLUMN(i) - COLUMN(j);
      if (ROW(i) - ROW(j) > 1) {
        ++start;
      } else if (apart >= -1 && apart <= 1) {
        own = unite(labels, own, published_root(labels, j));
      }
    }
  }
  u32 clusters = 0;
  for (u32 i = 0; i < count; ++i) labels[i] = labels[i] == i ? ++clusters : labels[labels[i]];
  return clusters;
}

// Whether cell j comes before all that can touch cell i.
KILN_FUNCTION bool is_behind(KILN_GLOBAL const u32* cells, u32 i, u32 j) {
  const u32 rows = ROW(i) - ROW(j);
  return rows > 1 || (rows == 1 && (u64)COLUMN(j) + 1 < COLUMN(i));
}

// The first earlier cell that touches cell i, given the first that is not behind it. `other` is a
// second one that may not be connected to the first yet, or else the first again. That takes a
// cell above on the right, none straight above, and one on the left.
KILN_FUNCTION u32 neighbours(KILN_GLOBAL const u32* cells, u32 i, u32 j, u32* other) {
  const u64 right = (u64)COLUMN(i) + 1;
  const bool above = ROW(j) != ROW(i) && COLUMN(j) <= right;
  const bool left = i > 0 && ROW(i - 1) == ROW(i) && COLUMN(i - 1) + 1 == COLUMN(i);
  const u32 first = above ? j : i - (left ? 1 : 0);
  *other = first;
  if (above && COLUMN(j) == right && left) *other = i - 1;
  if (above && ROW(j + 1) == ROW(j) && COLUMN(j + 1) == right && COLUMN(j) != COLUMN(i))
    *other = j + 1;
  return first;
}

// In time that grows with the cells alone, however many share a row.
KILN_FUNCTION u32 label_in_one_sweep(KILN_GLOBAL const u32* cells, KILN_GLOBAL u32* labels,
                                     u32 count) {
  for (u32 i = 0, j = 0; i < count; ++i) {
    while (is_behind(cells, i, j)) ++j;
    u32 other;
    const u32 first = labels[i] = neighbours(cells, i, j, &other);
    if (other != first) unite(labels, root_of(labels, first), root_of(labels, other));
  }
  return number_clusters(labels, count);
}

// `flat` has the index of each module's first cell. A graph has three numbers for each module: the
// addresses of its cells and of its labels, and its count of cells.
#define FLAT_PARAMETERS                                                                   \
  KILN_GLOBAL u32 *clusters, KILN_GLOBAL const u32 *starts, KILN_GLOBAL const u32 *cells, \
      KILN_GLOBAL u32 *labels, u64 modules, u32 salt, u32 follows
#define FLAT_MODULE(m) &COLUMN(starts[m]), labels + starts[m], starts[(m) + 1] - starts[m]
#define GRAPH_PARAMETERS \
  KILN_GLOBAL u32 *clusters, KILN_GLOBAL const u64 *graph, u64 modules, u32 salt, u32 follows
// NOLINTBEGIN(performance-no-int-to-ptr)
#define GRAPH_MODULE(m)                                                         \
  (KILN_GLOBAL const u32*)graph[3 * (m)], (KILN_GLOBAL u32*)graph[3 * (m) + 1], \
      (u32)graph[3 * (m) + 2]

#define BY_ITEMS(name, PARAMETERS, MODULE, label)                                     \
  KILN_KERNEL void name(PARAMETERS) {                                                 \
    KILN_FOR_EACH(m, modules) deliver(clusters + m, label(MODULE(m)), salt, follows); \
  }
BY_ITEMS(loop_flat, FLAT_PARAMETERS, FLAT_MODULE, label_as_published)
BY_ITEMS(loop_graph, GRAPH_PARAMETERS, GRAPH_MODULE, label_as_published)

#if defined(HAS_OWN_VECTORS)

// The CPU backend has simd/clusters.cpp.

#elif defined(KILN_ON_HOST)

BY_ITEMS(kiln_flat, FLAT_PARAMETERS, FLAT_MODULE, label_in_one_sweep)
BY_ITEMS(kiln_graph, GRAPH_PARAMETERS, GRAPH_MODULE, label_in_one_sweep)

#else

// A group takes a module. Its items look for neighbours, which is most of the work, and then one of
// them joins and numbers the clusters in local memory.
#define MOST_LOCAL 1536
UNION_FIND(local_root_of, local_unite, local_number_clusters, KILN_LOCAL_POINTER)

KILN_FUNCTION u32 label_together(KILN_GLOBAL const u32* cells, KILN_GLOBAL u32* labels, u32 count,
                                 KILN_LOCAL_POINTER u32* firsts, KILN_LOCAL_POINTER u16* others) {
  const u32 local_count = count <= MOST_LOCAL ? count : 0;
  for (u32 i = KILN_ITEM; i < local_count; i += KILN_ITEMS) {
    u32 j = 0;
    for (u32 end = i; j < end;) {
      const u32 middle = (j + end) / 2;
      if (is_behind(cells, i, middle)) {
        j = middle + 1;
      } else {
        end = middle;
      }
    }
    u32 other;
    const u32 first = firsts[i] = neighbours(cells, i, j, &other);
    others[i] = (u16)(other != first ? other + 1 : 0);
  }
  KILN_BARRIER();
  u32 clusters = 0;
  if (KILN_ITEM == 0) {
    for (u32 i = 0; i < local_count; ++i) {
      if (others[i] != 0)
        local_unite(firsts, local_root_of(firsts, i), local_root_of(firsts, others[i] - 1U));
    }
    clusters = count == local_count ? local_number_clusters(firsts, count)
                                    : label_in_one_sweep(cells, labels, count);
  }
  KILN_BARRIER();
  for (u32 i = KILN_ITEM; i < local_count; i += KILN_ITEMS) labels[i] = firsts[i];
  return clusters;
}

#define BY_GROUPS(name, PARAMETERS, MODULE)                               \
  KILN_KERNEL void name(PARAMETERS) {                                     \
    KILN_LOCAL_ARRAY(u32, firsts, MOST_LOCAL);                            \
    KILN_LOCAL_ARRAY(u16, others, MOST_LOCAL);                            \
    const u32 found = label_together(MODULE(KILN_GROUP), firsts, others); \
    if (KILN_ITEM == 0 && KILN_GROUP < modules)                           \
      deliver(clusters + KILN_GROUP, found, salt, follows);               \
  }
BY_GROUPS(kiln_flat, FLAT_PARAMETERS, FLAT_MODULE)
BY_GROUPS(kiln_graph, GRAPH_PARAMETERS, GRAPH_MODULE)

#endif
// NOLINTEND(performance-no-int-to-ptr)
