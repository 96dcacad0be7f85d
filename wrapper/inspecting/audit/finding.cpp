#include "inspecting/audit/finding.hpp"

#include <algorithm>
#include <array>

namespace flagman {
namespace {

// A finding about two values that disagree would otherwise show one of them five times.
void put_variety_first(std::vector<Location>& locations) {
  std::set<std::string> seen;
  auto end_of_leaders = locations.begin();
  for (auto next = locations.begin(); next != locations.end() && seen.size() < k_shown_locations;
       ++next) {
    if (seen.insert(next->evidence).second) {
      std::rotate(end_of_leaders++, next, next + 1);
    }
  }
}

} // namespace

int rank_of(std::string_view severity) {
  constexpr std::array<std::string_view, 3> severities = {"note", "warning", "error"};
  return static_cast<int>(std::ranges::find(severities, severity) - severities.begin());
}

size_t Findings::index_of(const Finding& finding) {
  const auto same = std::ranges::find_if(all, [&](const Finding& known) {
    return known.id == finding.id && known.severity == finding.severity &&
           known.message == finding.message;
  });
  const auto index = static_cast<size_t>(same - all.begin());
  if (same == all.end()) {
    all.push_back(finding);
  }
  return index;
}

void Findings::add(const Finding& finding, Location location) {
  const size_t index = index_of(finding);
  const std::string place =
      formatted("{} {} {} {}", index, location.file, location.line, location.evidence);
  if (m_seen.insert(hash_of(place)).second) {
    all[index].locations.push_back(std::move(location));
  }
}

void Findings::put_in_order() {
  std::erase_if(all, [](const Finding& finding) { return finding.locations.empty(); });
  for (Finding& finding : all) {
    if (!finding.diagnosis && finding.locations.size() > k_shown_locations) {
      put_variety_first(finding.locations);
    }
  }
  std::ranges::sort(all, {}, [](const Finding& finding) {
    // The causes of a failure come first, in the order in which they struck.
    const size_t order = finding.diagnosis ? finding.diagnosis->order : SIZE_MAX;
    return std::tuple(order, -rank_of(finding.severity), finding.id, finding.message);
  });
}

} // namespace flagman
