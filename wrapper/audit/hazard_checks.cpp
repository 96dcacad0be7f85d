#include "audit/hazard_checks.hpp"

namespace flagman {

HazardChecks::HazardChecks(std::vector<Hazard>, const Policy&, Facts&, Findings&) {}
void HazardChecks::check_command(const Subject&, const Location&) {}
void HazardChecks::check_line(std::string_view, std::string_view, size_t) {}
Status HazardChecks::check_input(const Input&) {
  return success();
}
void HazardChecks::finish() {}

} // namespace flagman
