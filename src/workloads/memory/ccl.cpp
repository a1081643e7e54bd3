// memory.ccl: the clusters of a detector's cells, as flat arrays or as a graph of pointers.
#include <fmt/format.h>

#include <cstring>

#include "system/text.hpp"
#include "workloads/memory/benchmarks.hpp"
#include "workloads/memory/event_file.hpp"
#include "workloads/memory/host_forms.hpp"
#include "workloads/memory/job.hpp"

namespace kiln::memory {
namespace {

const Text input{"input", {"generated"}};
const Choice structure{"structure", {"flat", "graph", "graph2"}, {"flat"}};
const Text cell_range{"cells", {"all"}};
const Count copies = Count{"copies", {1}}.within(1, 1 << 30);
const Choice impl{"impl", {"kiln", "loop"}, {"kiln"}};

constexpr std::size_t most_generated_cells = 1 << 22;

CellRange range_from(const std::string& text) {
  if (lower(text) == "all") return {};
  const auto ends = split(text, '-');
  const auto least = parse_number<std::size_t>(trim(ends.front()));
  const auto most = parse_number<std::size_t>(trim(ends.back()));
  if (!least || !most || ends.size() > 2 || *least > *most || *most == 0)
    throw UsageError(fmt::format(
        "-a cells={:.100}: write a range of cells in a module, as in 500-1000, or all", text));
  return {*least, *most};
}

// Keeps the last event, since the cases of a sweep and their visits ask for the same one.
class Events {
 public:
  const Detection& get(const std::string& path, CellRange range, u64 seed,
                       std::size_t most_modules) {
    const bool is_generated = path == "generated";
    const std::string key =
        fmt::format("{} {} {} {}", range.least, range.most,
                    is_generated ? fmt::format("{} {}", seed, most_modules) : "", path);
    if (key == m_key) return m_event;
    m_event = is_generated ? generate(seed, range, most_modules) : read_event(path);
    if (!is_generated && range != CellRange{}) m_event = m_event.within(range);
    m_labels.clear();
    m_key = key;
    return m_event;
  }
  const std::vector<u32>& labels() {
    if (m_labels.empty()) m_labels = flood_fill(m_event);
    return m_labels;
  }

 private:
  std::string m_key;
  Detection m_event;
  std::vector<u32> m_labels;
};

// An event, some times over, and the places for its results.
class Labelling {
 public:
  Labelling(const Detection& event, std::size_t times)
      : labels(event.cells().size() * times), clusters(event.modules() * times), m_event(event) {}

  [[nodiscard]] std::size_t start_of(std::size_t module) const {
    return module / m_event.modules() * m_event.cells().size() +
           m_event.starts()[module % m_event.modules()];
  }

  Job job(State& state, Kernel& kernel) {
    Job made{{}, state[structure] != "flat", [this](u32 salt) {
               for (u32& count : clusters) count -= salt;
             }};
    const std::size_t parts =
        std::min(clusters.size(), parts_for(state, 8.0 * static_cast<double>(labels.size())));
    for (std::size_t i = 0; i < parts; ++i) {
      const std::size_t first = clusters.size() * i / parts;
      const std::size_t count = clusters.size() * (i + 1) / parts - first;
      Grid grid = state.grid(kernel, state.device().runs_on_host
                                         ? 2 * (start_of(first + count) - start_of(first)) + count
                                         : count);
      if (!state.device().runs_on_host && state[impl] == "kiln")
        grid = {count, std::min<std::size_t>(grid.group_size, 64)};
      made.parts.push_back(made.has_pointers
                               ? graph(kernel, grid, first, count, state[structure] == "graph2")
                               : flat(kernel, grid, first, count));
    }
    return made;
  }

  std::vector<u32> labels;
  std::vector<u32> clusters;

 private:
  Piece cells_of(std::size_t first, std::size_t count) const {
    const std::size_t start = start_of(first);
    return {2 * (start_of(first + count) - start),
            [this, start](std::span<u32> words, std::size_t at, std::span<const u64>) {
              const auto all = std::as_bytes(std::span(m_event.cells()));
              auto left = std::as_writable_bytes(words);
              for (std::size_t from = (8 * start + 4 * at) % all.size(); !left.empty(); from = 0) {
                const std::size_t bytes = std::min(left.size(), all.size() - from);
                std::memcpy(left.data(), &all[from], bytes);
                left = left.subspan(bytes);
              }
            }};
  }
  std::span<u32> labels_of(std::size_t first, std::size_t count) {
    return std::span(labels).subspan(start_of(first), start_of(first + count) - start_of(first));
  }

  Part flat(Kernel& kernel, Grid grid, std::size_t first, std::size_t count) {
    const auto fill_starts = [this, first](std::span<u32> words, std::size_t at,
                                           std::span<const u64>) {
      std::size_t module = (first + at) % m_event.modules();
      auto start = static_cast<u32>(start_of(first + at) - start_of(first));
      for (u32& word : words) {
        word = std::exchange(start, start + m_event.module(module).size());
        module = module + 1 == m_event.modules() ? 0 : module + 1;
      }
    };
    return {{{.results = std::span(clusters).subspan(first, count)},
             {count + 1, fill_starts},
             cells_of(first, count),
             {.results = labels_of(first, count)}},
            [=, &kernel](Buffers on, u32 salt, u32 follows) {
              kernel(grid, {*on[0], *on[1], *on[2], *on[3], u64{count}, salt, follows});
            }};
  }

  Part graph(Kernel& kernel, Grid grid, std::size_t first, std::size_t count, bool apart) {
    const auto fill_graph = [=, this](std::span<u32> words, std::size_t at,
                                      std::span<const u64> addresses) {
      for (u32& word : words) {
        const std::size_t module = at / 6;
        const u64 size = m_event.module((first + module) % m_event.modules()).size();
        const u64* own = &addresses[2 + module * (apart ? 2 : 1)];
        const std::array<u64, 3> entry{own[0], apart ? own[1] : own[0] + sizeof(Cell) * size, size};
        word = static_cast<u32>(entry[at % 6 / 2] >> 32 * (at % 2));
        ++at;
      }
    };
    Part part{{{.results = std::span(clusters).subspan(first, count)}, {6 * count, fill_graph}},
              [=, &kernel](Buffers on, u32 salt, u32 follows) {
                kernel.reach(on);
                kernel(grid, {*on[0], *on[1], u64{count}, salt, follows});
              }};
    for (std::size_t module = first; module < first + count; ++module) {
      part.pieces.push_back(cells_of(module, 1));
      if (apart) part.pieces.emplace_back();
      part.pieces.back().results = labels_of(module, 1);
    }
    return part;
  }

  const Detection& m_event;
};

void save_cells(State& state, const Detection& event, std::size_t times) {
  const std::size_t cells = event.cells().size();
  state.input<u32>("x", Shape({cells * times, 3}, false), [&](std::size_t i) -> std::size_t {
    const Cell cell = event.cells()[i / 3 % cells];
    if (i % 3 > 0) return i % 3 == 1 ? cell.channel0 : cell.channel1;
    const auto after = std::ranges::upper_bound(event.starts(), i / 3 % cells);
    return i / 3 / cells * event.modules() +
           static_cast<std::size_t>(after - event.starts().begin()) - 1;
  });
}

void run(State& state, Events& events) {
  const bool is_graph = state[structure] != "flat";
  require(state, 0, 0, is_graph);
  // An allocation for each module takes a runtime up to a millisecond.
  const std::size_t most_modules = !is_graph ? SIZE_MAX : (state.device().is_cpu() ? 38'784 : 2048);
  const Detection& event =
      events.get(state[input], range_from(state[cell_range]), state.seed(), most_modules);
  const std::size_t times = state[copies];
  const auto cells = static_cast<double>(event.cells().size()) * static_cast<double>(times);
  const auto modules = static_cast<double>(event.modules()) * static_cast<double>(times);
  if (std::max(cells, modules) > most_cells)
    State::skip(
        fmt::format("{:.0f} cells in {:.0f} modules pass the limit of 2^31", cells, modules));
  const double bytes = 12 * cells + (is_graph ? 28 : 8) * modules;
  require(state, bytes + 8 * (cells + modules), is_graph ? 2 * modules : 0, is_graph);
  state.work({.bytes = bytes, .items = cells});
  state.count("working_set_bytes", bytes);

  Kernel& kernel = state.kernel(kernel_named(state[impl] + (is_graph ? "_graph" : "_flat")));
  Detection tiny;
  tiny.add_module(std::array{Cell{}});
  Labelling few(tiny, 1);
  rehearse(state, few.job(state, kernel));
  const std::vector<u32>& right = events.labels();
  if (state.saves_arrays()) save_cells(state, event, times);
  Labelling found(event, times);
  const auto z = state.output<u32>("z", found.labels.size());
  time_job(state, found.job(state, kernel),
           [&] { state.queue().upload(z.buffer(), 0, found.labels.data(), z.buffer().bytes()); });

  state.check(z, [&](std::size_t i) { return right[i % right.size()]; });
  double clusters = 0;
  for (std::size_t m = 0; m < found.clusters.size(); ++m) {
    const auto own = std::span(right).subspan(found.start_of(m) % right.size(),
                                              event.module(m % event.modules()).size());
    const u32 count = own.empty() ? 0 : std::ranges::max(own);
    if (found.clusters[m] != count)
      return state.verify(
          false, fmt::format("module {} has {} clusters, not {}", m, found.clusters[m], count));
    clusters += count;
  }
  state.count("modules", modules);
  state.count("cells", cells);
  state.count("clusters", clusters);
}

std::string refusal(const Params& params, Events& events) {
  const auto& path = std::get<std::string>(params.at("input"));
  const auto& text = std::get<std::string>(params.at("cells"));
  const CellRange range = range_from(text);
  if (path != "generated")
    return events.get(path, range, 0, 0).cells().empty()
               ? fmt::format("{} has no module with {} cells", path, text)
               : "";
  if (range == CellRange{} || range.most <= most_generated_cells) return "";
  return fmt::format("cells={} passes the limit of {} for a generated module", text,
                     most_generated_cells);
}

}  // namespace

Benchmark ccl_benchmark() {
  const Sweep usual{{"device", {"runtime", "pipelined"}},
                    {"shared", {"direct", "prefetch"}},
                    {"host", {"direct"}},
                    {"buffer", {"runtime"}},
                    {"plain", {"direct"}}};
  auto full = with_feeds(
      {{"input", {"generated"}}, {"structure", {"flat"}}, {"impl", {"kiln", "loop"}}}, usual);
  full.push_back({{"input", {"generated"}},
                  {"structure", {"graph", "graph2"}},
                  {"strategy", {"shared", "host", "plain"}},
                  {"feed", {"direct"}}});
  const auto events = std::make_shared<Events>();
  return {.name = "memory.ccl",
          .run = [events](State& state) { run(state, *events); },
          .axes = {input, cell_range, copies, structure, impl, reuse, strategy, feed},
          .description = "A whole job of labelling a detector's clusters, with SparseCCL",
          .refusal = [events](const Params& params) { return refusal(params, *events); },
          .sweeps = full,
          .light_sweeps = with_feeds({{"input", {"generated"}}, {"impl", {"kiln", "loop"}}},
                                     {{"device", {"runtime"}}, {"plain", {"direct"}}})};
}

}  // namespace kiln::memory
