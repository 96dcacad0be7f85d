#include "inspecting/report/report.hpp"

#include <algorithm>

namespace flagman {

void put_in_order(Report& report) {
  std::erase_if(report.findings.all,
                [](const Finding& finding) { return finding.locations.empty(); });
  std::ranges::sort(report.findings.all, {}, [](const Finding& finding) {
    // The causes of a failure come first, in the order in which they struck.
    const size_t order = finding.diagnosis ? finding.diagnosis->order : SIZE_MAX;
    return std::tuple(order, -rank_of(finding.severity), finding.id, finding.message);
  });
}

} // namespace flagman
