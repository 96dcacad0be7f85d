#include "inspecting/stats/header_cost.hpp"

#include <map>
#include <tuple>

namespace flagman {
namespace {

using Users = std::vector<const KokkosUser*>;

// Kokkos's headers put a few kernels into every object. So a file has none of its own if all the
// others hold each of its kernels too. A single file has nothing to be compared with.
Users without_own_kernel(std::span<const KokkosUser> users) {
  std::map<std::string_view, size_t> holders;
  for (const KokkosUser& user : users) {
    for (const std::string& kernel : user.kernels) {
      holders[kernel] += 1;
    }
  }
  const auto is_everywhere = [&](const std::string& kernel) {
    return users.size() > 1 && holders[kernel] == users.size();
  };
  Users found;
  for (const KokkosUser& user : users) {
    if (std::ranges::all_of(user.kernels, is_everywhere)) {
      found.push_back(&user);
    }
  }
  return found;
}

std::vector<HeaderCost::Way> ways_of(const Users& users) {
  std::map<std::tuple<std::string, size_t, std::string>, HeaderCost::Way> by_last_line;
  for (const KokkosUser* user : users) {
    if (user->chain.lines.empty()) {
      continue;
    }
    // The first line is the source's own, which no other file shares.
    const std::vector<IncludeLine> lines(user->chain.lines.begin() + 1, user->chain.lines.end());
    const IncludeLine last = lines.empty() ? IncludeLine{} : lines.back();
    HeaderCost::Way& way = by_last_line[{last.file, last.line, user->chain.header}];
    if (way.files++ == 0) {
      way.chain = {lines, user->chain.header};
    }
    std::vector<IncludeLine>& shared = way.chain.lines;
    const auto differs =
        std::mismatch(shared.rbegin(), shared.rend(), lines.rbegin(), lines.rend());
    shared.erase(shared.begin(), differs.first.base());
  }
  std::multimap<size_t, HeaderCost::Way, std::greater<>> by_count;
  for (auto& [last, way] : by_last_line) {
    by_count.emplace(way.files, way);
  }
  std::vector<HeaderCost::Way> ways;
  ways.reserve(by_count.size());
  for (auto& [count, way] : by_count) {
    ways.push_back(std::move(way));
  }
  return ways;
}

// A quick file does little but parse. The very quickest may have come from a cache, so this takes
// the lower quartile.
double parse_seconds_of(Users users) {
  std::ranges::sort(users, {}, &KokkosUser::cpu_seconds);
  return users[(users.size() - 1) / 4]->cpu_seconds;
}

// A batch parses the headers once, where each of its files did.
void add_unity(HeaderCost& cost, const Users& users) {
  std::map<std::string_view, Users> by_target;
  for (const KokkosUser* user : users) {
    by_target[user->unity_target].push_back(user);
  }
  for (const auto& [target, files] : by_target) {
    const size_t batches = (files.size() + k_unity_batch - 1) / k_unity_batch;
    double saved = -cost.parse_seconds * static_cast<double>(batches);
    for (const KokkosUser* file : files) {
      saved += std::min(file->cpu_seconds, cost.parse_seconds);
    }
    if (!target.empty() && saved > 0) {
      cost.unity_files += files.size();
      cost.unity_batches += batches;
      cost.unity_cpu_seconds += saved;
    }
  }
}

} // namespace

HeaderCost header_cost_of(std::span<const KokkosUser> users) {
  const Users found = without_own_kernel(users);
  HeaderCost cost = {.files = users.size(), .files_without_kernel = found.size()};
  if (found.empty()) {
    return cost;
  }
  for (const KokkosUser* user : found) {
    cost.cpu_seconds += user->cpu_seconds;
  }
  cost.ways = ways_of(found);
  cost.parse_seconds = parse_seconds_of(found);
  add_unity(cost, found);
  return cost;
}

} // namespace flagman
