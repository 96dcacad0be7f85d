#include "planning/policy/machine.hpp"

#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace flagman {
namespace {

constexpr std::string_view k_gpu_kinds = "cuda hip sycl none";

std::vector<Sign> read_signs(TableReader& reader, const Node& list, std::string_view keys,
                             std::string_view required) {
  std::vector<Sign> signs;
  TableReader::each(list, [&](const Node& node) {
    Sign& sign = signs.emplace_back();
    reader.table(node, keys, required, [&](const Node& entry) {
      if (entry.key == "host") {
        sign.host = lower(reader.string(entry));
      } else if (entry.key == "gpu") {
        sign.gpu = named<GpuKind>(reader.choice(entry, k_gpu_kinds));
      } else {
        reader.entries(entry, [&](const Node& setting) {
          sign.variables.emplace_back(setting.key, reader.string(setting));
        });
      }
    });
    if (sign.host.empty() && sign.variables.empty()) {
      reader.complain(node,
                      "this names neither a host nor a variable, so it would fit every machine");
    }
  });
  return signs;
}

RunVariable read_run_variable(TableReader& reader, const Node& node) {
  RunVariable run;
  reader.table(node, "name why loads value otherwise keep", "name why value",
               [&](const Node& entry) {
                 if (entry.key == "loads") {
                   run.loads = reader.strings(entry);
                 } else if (entry.key == "keep") {
                   run.keep = reader.boolean(entry);
                 } else {
                   reader.string_into(entry, {{"name", &run.name},
                                              {"why", &run.why},
                                              {"value", &run.value},
                                              {"otherwise", &run.otherwise}});
                 }
               });
  // `flagman env` prints the name for a shell to read.
  if (!std::ranges::all_of(run.name, [](char c) { return llvm::isAlnum(c) || c == '_'; })) {
    reader.complain(node, formatted(R"("{}" is not the name of a variable)", run.name));
  }
  return run;
}

} // namespace

bool host_matches(std::string_view pattern, std::string_view host_name) {
  return glob_matches(pattern, host_name) ||
         glob_matches(pattern, host_name.substr(0, host_name.find('.')));
}

bool Sign::holds(const Facts& facts, std::string_view host_name) const {
  return (host.empty() || host_matches(host, host_name)) &&
         std::ranges::all_of(variables, [&](const auto& wanted) {
           const std::optional<std::string_view> value = facts.find_variable(wanted.first);
           return value && glob_matches(wanted.second, *value);
         });
}

Profile read_profile(TableReader& reader, const Node& node) {
  Profile profile = {.origin = reader.origin(node)};
  reader.table(node, "name extends why link detect gpu_from gpu arch mpi gtl run", "name",
               [&](const Node& entry) {
                 if (entry.key == "detect") {
                   profile.detect = read_signs(reader, entry, "host env", "");
                 } else if (entry.key == "gpu_from") {
                   profile.gpu_from = read_signs(reader, entry, "env gpu", "env gpu");
                 } else if (entry.key == "gpu") {
                   profile.gpu = named<GpuKind>(reader.choice(entry, k_gpu_kinds));
                 } else if (entry.key == "run") {
                   TableReader::each(entry, [&](const Node& table) {
                     profile.run.push_back(read_run_variable(reader, table));
                   });
                 } else {
                   reader.string_into(entry, {{"name", &profile.name},
                                              {"extends", &profile.extends},
                                              {"why", &profile.why},
                                              {"link", &profile.link},
                                              {"arch", &profile.arch},
                                              {"mpi", &profile.mpi},
                                              {"gtl", &profile.gtl}});
                 }
               });
  profile.name = lower(profile.name);
  profile.extends = lower(profile.extends);
  return profile;
}

} // namespace flagman
