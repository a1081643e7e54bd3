#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "kiln/error.hpp"
#include "simd/data.hpp"
#include "system/text.hpp"
#include "workloads/memory/event_file.hpp"

namespace kiln::memory {
namespace {

constexpr std::size_t most_title_lines = 1000;
constexpr std::size_t most_columns = 16384;

using Fields = std::vector<std::string_view>;

// Rows of fields, as spreadsheets save them.
struct Rows {
  std::string_view text;
  char separator = ',';
  std::size_t line = 0;  // Where the last row began.
  std::size_t next_line = 1;
  bool has_open_quote = false;

  // Without their quotes and blanks.
  bool next(Fields& fields) {
    if (text.empty()) return false;
    fields.clear();
    line = next_line++;
    std::size_t at = 0;
    do {
      if (!fields.empty()) ++at;
      const std::string_view field = field_from(at);
      if (fields.size() <= most_columns) fields.push_back(field);
    } while (at < text.size() && text[at] == separator);
    text.remove_prefix(std::min(text.size(), at + (text.substr(at).starts_with("\r\n") ? 2 : 1)));
    return true;
  }

 private:
  std::string_view field_from(std::size_t& at) {
    while (at < text.size() && text[at] == ' ') ++at;
    const std::size_t first = at;
    while (at < text.size() && text[at] == '"') {
      const std::size_t close = text.find('"', at + 1);
      has_open_quote = close == std::string_view::npos;
      at = has_open_quote ? text.size() : close + 1;
    }
    const std::size_t quoted = at - first;
    next_line += static_cast<std::size_t>(std::count(text.data() + first, text.data() + at, '\n'));
    while (at < text.size() && text[at] != separator && text[at] != '\n' && text[at] != '\r') ++at;
    std::string_view field = text.substr(first, at - first);
    if (!field.empty() && field.back() <= ' ') field = trim(field);
    return quoted >= 2 && field.size() == quoted ? trim(field.substr(1, quoted - 2)) : field;
  }
};

struct Header {
  std::array<std::size_t, 3> columns;  // Of the id and the two channels.
  std::array<std::string, 3> names;
  std::size_t width;
  std::size_t filled_width;  // Without empty names at the end.
};

std::size_t filled_width(const Fields& fields) {
  std::size_t width = fields.size();
  while (width > 0 && fields[width - 1].empty()) --width;
  return width;
}

// `Geometry ID` is geometry_id, and `Channel 0` channel0.
std::string column_name(std::string_view field) {
  std::string name = lower(field);
  std::erase_if(name, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  if (name.ends_with("id")) name.insert(name.size() - 2, "_");
  return name;
}

// Leaves `rows` after the header, with its separator.
Header find_header(Rows& rows, const std::string& path) {
  std::string nearest =
      "line 1: there is no header with the columns geometry_id, channel0 and channel1";
  std::size_t most_found = 0;
  Fields fields;
  for (std::size_t titles = 0; titles < most_title_lines && !rows.text.empty(); ++rows.next_line) {
    // A title may hold anything, a lone quote too, so each line is taken by itself.
    const std::size_t end = std::min(rows.text.find_first_of("\r\n"), rows.text.size());
    const std::string_view line = rows.text.substr(0, end);
    rows.text.remove_prefix(
        std::min(rows.text.size(), end + (rows.text.substr(end).starts_with("\r\n") ? 2 : 1)));
    titles += line.find_first_not_of(",;\t ") == std::string_view::npos ? 0 : 1;
    for (const char separator : {',', ';', '\t', '|'}) {
      if (!Rows{line, separator}.next(fields)) break;
      std::vector<std::string> names;
      for (const std::string_view field : fields) names.push_back(column_name(field));
      const bool is_old = std::ranges::count(names, "geometry_id") == 0 &&
                          std::ranges::count(names, "module_id") > 0;
      Header header{{},
                    {is_old ? "module_id" : "geometry_id", "channel0", "channel1"},
                    fields.size(),
                    filled_width(fields)};
      std::string trouble;
      std::size_t found = 0;
      for (std::size_t i = 0; i < 3; ++i) {
        const auto count = std::ranges::count(names, header.names[i]);
        header.columns[i] =
            static_cast<std::size_t>(std::ranges::find(names, header.names[i]) - names.begin());
        found += count > 0 ? 1 : 0;
        if (count != 1)
          trouble = fmt::format("the column {} is {}", header.names[i],
                                count == 0 ? "missing" : "there twice");
      }
      if (trouble.empty()) {
        rows.separator = separator;
        ++rows.next_line;
        return header;
      }
      if (found > most_found) nearest = fmt::format("line {}: {}", rows.next_line, trouble);
      most_found = std::max(most_found, found);
    }
  }
  throw UsageError(fmt::format("{}: {}", path, nearest));
}

// Why a field is no whole number up to `most`, or nothing.
std::string_view parse_whole(std::string_view field, u64 most, u64& number) {
  if (field.starts_with('+')) field.remove_prefix(1);
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), number);
  const std::string_view rest = field.substr(static_cast<std::size_t>(end - field.data()));
  if (error == std::errc::invalid_argument)
    return field.empty() ? "is empty"
                         : (field.starts_with('-') ? "is negative" : "is not a number");
  if (error != std::errc() || number > most)
    return most == UINT32_MAX ? "does not fit 32 bits" : "does not fit 64 bits";
  if (rest.empty()) return "";
  const bool has_fraction = rest[0] == '.' || rest[0] == ',';
  if (has_fraction && rest.size() == 4 &&
      rest.find_first_not_of("0123456789", 1) == std::string_view::npos && number > 0 &&
      number < 1000)
    return "is ambiguous: it may have a separator of thousands";
  const bool is_whole = has_fraction && rest.find_first_not_of('0', 1) == std::string_view::npos;
  if ((is_whole && number >= u64{1} << 53) ||
      (has_fraction && rest.find_first_of("eE") != std::string_view::npos))
    return "was saved in floating point, which loses digits";
  return is_whole ? "" : "is not a whole number";
}

// Numbers ids in the order that they come. The standard map would miss the cache thrice a row.
class Ids {
 public:
  explicit Ids(std::size_t rows) { of_row.reserve(rows); }

  // Rows wait in a batch, while their slots come from memory.
  void add(u64 id) {
    __builtin_prefetch(&m_slots[derive(id, 0) & (m_slots.size() - 1)]);
    m_waiting.push_back(id);
    if (m_waiting.size() == 64) settle();
  }

  void settle() {
    if (2 * all.size() >= m_slots.size()) {
      m_slots.assign(4 * m_slots.size(), {});
      for (u32 i = 0; i < all.size(); ++i) slot_of(all[i]) = {all[i], i + 1};
    }
    for (const u64 id : m_waiting) {
      Slot& slot = slot_of(id);
      if (slot.count == 0) slot = {all.emplace_back(id), static_cast<u32>(all.size())};
      of_row.push_back(slot.count - 1);
    }
    m_waiting.clear();
  }

  std::vector<u64> all;
  std::vector<u32> of_row;  // The number of each id that is settled.

 private:
  struct Slot {
    u64 id = 0;
    u32 count = 0;  // Its number and one, or zero while the slot is free.
  };
  Slot& slot_of(u64 id) {
    for (u64 place = derive(id, 0);; ++place) {
      Slot& slot = m_slots[place & (m_slots.size() - 1)];
      if (slot.count == 0 || slot.id == id) return slot;
    }
  }
  std::vector<Slot> m_slots = std::vector<Slot>(1024);
  std::vector<u64> m_waiting;
};

// Sorts the cells by module without comparing them, which keeps the time linear.
Detection grouped(const std::vector<u64>& ids, const std::vector<u32>& module_of,
                  const std::vector<Cell>& cells) {
  std::vector<u32> ends(ids.size() + 1);
  for (const u32 module : module_of) ++ends[module + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  const std::vector<u32> starts = ends;
  std::vector<Cell> sorted(cells.size());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    __builtin_prefetch(sorted.data() + ends[module_of[std::min(i + 32, cells.size() - 1)]], 1);
    sorted[ends[module_of[i]]++] = cells[i];
  }
  std::vector<u32> order(ids.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](u32 module) { return ids[module]; });
  Detection event;
  event.reserve(cells.size());
  for (const u32 module : order)
    event.add_module(std::span(sorted).subspan(starts[module], ends[module] - starts[module]));
  return event;
}

}  // namespace

Detection parse_csv(std::string_view text, const std::string& path) {
  Rows rows{text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0)};
  const Header header = find_header(rows, path);
  const auto bad = [&](const std::string& why) {
    return UsageError(fmt::format("{}: line {}: {}", path, rows.line, why));
  };
  const std::size_t needed = std::ranges::max(header.columns) + 1;
  std::vector<Cell> cells;
  // No row is shorter than six bytes.
  const std::size_t most =
      std::min(static_cast<std::size_t>(std::ranges::count(text, '\n')), text.size() / 6);
  Ids ids(most);
  cells.reserve(most);
  for (Fields fields; rows.next(fields);) {
    if (rows.has_open_quote) throw bad("a quote is never closed");
    const std::size_t width = filled_width(fields);
    if (width == 0) continue;
    if (width > header.width || fields.size() < std::max(needed, header.filled_width))
      throw bad(
          fmt::format("it has {} fields, and the header {}", fields.size(), header.filled_width));
    std::array<u64, 3> numbers{};
    for (std::size_t i = 0; i < 3; ++i) {
      const std::string_view field = fields[header.columns[i]];
      const std::string_view why = parse_whole(field, i == 0 ? UINT64_MAX : UINT32_MAX, numbers[i]);
      if (!why.empty())
        throw bad(fmt::format("{} '{}' {}", header.names[i], field.substr(0, 40), why));
    }
    ids.add(numbers[0]);
    cells.push_back({static_cast<u32>(numbers[1]), static_cast<u32>(numbers[2])});
  }
  ids.settle();
  return grouped(ids.all, ids.of_row, cells);
}

}  // namespace kiln::memory
