// An audit's result in each of its formats.
#pragma once

#include "audit/auditor.hpp"

namespace flagman {

// Drops findings without a location, and puts the worst first.
void put_in_order(Report& report);

// With colours if it is for a terminal.
std::string report_as_text(const Report& report, bool for_terminal);
std::string report_as_json(const Report& report);
std::string report_as_sarif(const Report& report);

// One page that needs no other file and no network.
class HtmlReport {
public:
  void add_command(const Record& record, std::span<const AppliedRule> would_apply);
  std::string page(const Report& report) const;

private:
  std::string m_commands; // JSON objects, separated by commas
};

} // namespace flagman
