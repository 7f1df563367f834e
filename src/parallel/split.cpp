#include "parallel/split.h"

#include <algorithm>

#include "runtime/footprint.h"

namespace sluice::parallel {
namespace {

// The first parts are the longer.
Run part_of(size_t count, size_t parts, size_t index) {
  return {index * (count / parts) + std::min(index, count % parts),
          count / parts + (index < count % parts ? 1 : 0)};
}

Runs merged(Runs runs) {
  std::ranges::sort(runs, {}, &Run::first);
  Runs apart;
  for (const Run& run : runs) {
    if (apart.empty() || run.first > apart.back().end()) {
      apart.push_back(run);
    } else {
      apart.back().count = std::max(apart.back().end(), run.end()) - apart.back().first;
    }
  }
  return apart;
}

}  // namespace

Split whole(size_t width, size_t ranks) { return {ranks, Runs{{0, width}}}; }

bool is_whole(const Split& split, size_t width) { return split == whole(width, split.size()); }

Split even(size_t width, size_t ranks) {
  if (width < ranks) return whole(width, ranks);
  const size_t unit = width >= panel_rows * ranks ? panel_rows : 1;
  Split split;
  for (size_t rank = 0; rank < ranks; ++rank) {
    const Run units = part_of(ceil_div(width, unit), ranks, rank);
    const size_t first = units.first * unit;
    split.push_back({{first, std::min(units.count * unit, width - first)}});
  }
  return split;
}

Split joined(const Split& a, const Split& b) {
  Split both = a;
  for (size_t rank = 0; rank < both.size(); ++rank) {
    both[rank].insert(both[rank].end(), b[rank].begin(), b[rank].end());
    both[rank] = merged(std::move(both[rank]));
  }
  return both;
}

Split rescaled(const Split& split, size_t unit, size_t new_unit, size_t offset) {
  Split scaled = split;
  for (Runs& runs : scaled) {
    for (Run& run : runs) {
      const size_t first = run.first / unit;
      run = {offset + first * new_unit, (ceil_div(run.end(), unit) - first) * new_unit};
    }
    runs = merged(std::move(runs));
  }
  return scaled;
}

HeadSplit::HeadSplit(size_t head_count, size_t member_count, size_t ranks, bool tiled) {
  const size_t group = member_count / head_count;
  const auto add = [&](Run own_heads, Run of_group) {
    heads.push_back({own_heads});
    Runs own;
    for (size_t head = own_heads.first; head < own_heads.end(); ++head) {
      for (size_t member = of_group.first; member < of_group.end(); ++member)
        own.push_back({tiled ? member * head_count + head : head * group + member, 1});
    }
    members.push_back(merged(std::move(own)));
  };
  for (size_t rank = 0; ranks <= head_count && rank < ranks; ++rank)
    add(part_of(head_count, ranks, rank), {0, group});
  for (size_t head = 0; ranks > head_count && head < head_count; ++head) {
    const size_t sharers = part_of(ranks, head_count, head_count - 1 - head).count;
    for (size_t i = 0; i < sharers; ++i) add({head, 1}, part_of(group, sharers, i));
  }
}

}  // namespace sluice::parallel
