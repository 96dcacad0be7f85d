#include "policy/machine.hpp"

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
        sign.gpu = reader.choice(entry, k_gpu_kinds);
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

const Profile* find_profile(std::span<const Profile> profiles, std::string_view name) {
  const auto found = std::find_if(profiles.rbegin(), profiles.rend(),
                                  [&](const Profile& profile) { return profile.name == name; });
  return found == profiles.rend() ? nullptr : &*found;
}

void inherit(Profile& profile, const Profile& base) {
  for (const auto field : {&Profile::gpu, &Profile::arch, &Profile::mpi, &Profile::gtl}) {
    if ((profile.*field).empty()) {
      profile.*field = base.*field;
    }
  }
  if (profile.gpu_from.empty()) {
    profile.gpu_from = base.gpu_from;
  }
  for (const RunVariable& run : base.run) {
    if (std::ranges::count(profile.run, run.name, &RunVariable::name) == 0) {
      profile.run.push_back(run);
    }
  }
}

std::string describe(const Sign& sign, const Facts& facts, std::string_view host_name) {
  Words parts;
  for (const auto& [name, pattern] : sign.variables) {
    parts.push_back(formatted("{}={}", name, facts.variable(name)));
  }
  if (!sign.host.empty()) {
    parts.push_back(formatted("the host name {}", host_name));
  }
  return join(parts, " and ");
}

} // namespace

bool Sign::holds(const Facts& facts, std::string_view host_name) const {
  return (host.empty() || glob_matches(host, host_name) ||
          glob_matches(host, host_name.substr(0, host_name.find('.')))) &&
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
                   profile.gpu = reader.choice(entry, k_gpu_kinds);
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

Result<Machine> machine_named(std::span<const Profile> profiles, std::string_view name,
                              std::string reason) {
  Machine machine = {.reason = std::move(reason)};
  std::string named_by = machine.reason;
  for (std::string next = lower(trim(name)); !next.empty() && next != "none";) {
    const Profile* profile = find_profile(profiles, next);
    if (profile == nullptr) {
      Words names(profiles.size());
      std::ranges::transform(profiles, names.begin(), &Profile::name);
      return fail(R"({}: unknown machine "{}"; the nearest is "{}")", named_by, next,
                  nearest(next, names));
    }
    if (has(machine.lineage, next)) {
      return fail(R"({}: the profile "{}" extends itself)", profile->origin.text(), next);
    }
    if (machine.lineage.empty()) {
      machine.profile = *profile;
    }
    inherit(machine.profile, *profile);
    machine.lineage.push_back(next);
    named_by = profile->origin.text();
    next = profile->extends;
  }
  return machine;
}

Result<Machine> detect_machine(std::span<const Profile> profiles, const Facts& facts,
                               std::string_view host_name) {
  const std::string host = lower(host_name);
  for (const bool by_variable : {true, false}) {
    std::vector<Machine> fitting;
    for (const Profile& profile : profiles) {
      const auto sign = std::ranges::find_if(profile.detect, [&](const Sign& candidate) {
        return candidate.variables.empty() != by_variable && candidate.holds(facts, host);
      });
      if (sign != profile.detect.end() && find_profile(profiles, profile.name) == &profile) {
        fitting.push_back(TRY(machine_named(profiles, profile.name, describe(*sign, facts, host))));
      }
    }
    // A profile that extends all the others that fit is the most exact, not a rival.
    Words names(fitting.size());
    std::ranges::transform(fitting, names.begin(),
                           [](const Machine& machine) { return machine.profile.name; });
    for (Machine& machine : fitting) {
      if (std::ranges::all_of(
              names, [&](const std::string& name) { return has(machine.lineage, name); })) {
        return std::move(machine);
      }
    }
    if (!fitting.empty()) {
      return Machine{.reason = formatted("{} fit alike", join(names, " and "))};
    }
  }
  return Machine{.reason = formatted("no profile fits the variables or the host name {}", host)};
}

} // namespace flagman
