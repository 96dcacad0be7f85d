#include "audit/finding.hpp"

#include <algorithm>

namespace flagman {

void Findings::add(Finding finding) {
  const auto same = std::ranges::find_if(m_findings, [&](const Finding& known) {
    return known.id == finding.id && known.message == finding.message;
  });
  if (same == m_findings.end()) {
    m_findings.push_back(std::move(finding));
  } else {
    append(same->locations, finding.locations);
  }
}

void Findings::add_unchecked(std::string reason) {
  if (!has(m_unchecked, reason)) {
    m_unchecked.push_back(std::move(reason));
  }
}

} // namespace flagman
