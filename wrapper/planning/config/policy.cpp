#include "planning/config/policy.hpp"

#include "planning/command/quoting.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/secrets.hpp"
#include "support/system.hpp"

#include <llvm/ADT/StringSet.h>

#include <algorithm>

namespace flagman {
namespace {

using Files = std::vector<RuleFile>;

// The parts `keys` of the built-in files whose names start with `prefix`.
Status add_builtin(Files& files, std::string_view prefix, std::string_view keys) {
  for (const BuiltinFile& file : builtin_files()) {
    if (file.name.starts_with(prefix)) {
      files.push_back(TRY(read_rule_file(*file.root, file.name, keys)));
    }
  }
  return success();
}

Result<bool> add_file(Files& files, const std::string& path, Provenance provenance, Facts& facts) {
  const std::string absolute =
      path.starts_with('/') ? path : absolute_path(TRY(working_directory()), path);
  std::optional<RuleFile> file = TRY(load_rule_file(absolute, provenance, facts));
  if (file) {
    files.push_back(std::move(*file));
  }
  return file.has_value();
}

// The layers that people write: the site's, the user's, the project's and FLAGMAN_RULES.
Result<Files> load_written_files(const PolicyRequest& request, Policy& policy, Facts& facts) {
  Files files;
  for (const std::string& directory : configuration_directories()) {
    policy.searched.push_back(join_path(directory, "*.toml"));
    for (const std::string& name : list_directory(directory)) {
      if (name.ends_with(".toml") && !name.starts_with('.')) {
        TRY(add_file(files, join_path(directory, name), Provenance::discovered, facts));
      }
    }
  }
  const std::string named = variable("FLAGMAN_PROJECT");
  const bool names_file = !named.empty() && !is_directory(named);
  bool found = false;
  for (const std::string& path : names_file ? Words{named} : request.project_candidates) {
    if (path.empty()) {
      found = false; // the next project inward may have a file as well
    } else if (!found) {
      policy.searched.push_back(path);
      found = TRY(
          add_file(files, path, names_file ? Provenance::named : Provenance::discovered, facts));
      if (found) {
        policy.project_file = files.back().path;
      }
    }
  }
  Words named_files = split(variable("FLAGMAN_RULES"), ":");
  append(named_files, request.extra_files);
  for (const std::string& path : named_files) {
    TRY(add_file(files, path, Provenance::named, facts));
  }
  return files;
}

std::optional<Reference> named_machine(const PolicyRequest& request, const Files& written,
                                       const Facts& facts) {
  for (const Reference& named : {Reference{request.machine, "--machine"},
                                 Reference{facts.assumptions.value("machine"), "assumed"},
                                 Reference{facts.variable("FLAGMAN_MACHINE"), "FLAGMAN_MACHINE"}}) {
    if (!named.name.empty()) {
      return named;
    }
  }
  for (const RuleFile& file : llvm::reverse(written)) {
    if (file.machine) {
      return file.machine;
    }
  }
  return std::nullopt;
}

Result<Machine> choose_machine(const PolicyRequest& request, const Files& written,
                               const Profiles& profiles, Facts& facts) {
  Machine machine = {.reason = "none was named"};
  if (const std::optional<Reference> named = named_machine(request, written, facts)) {
    machine = TRY(profiles.named(named->name, named->named_by));
    machine.is_named = true;
  } else if (request.detect) {
    // The variables and files of this host say nothing about an assumed one.
    Facts only_assumed;
    only_assumed.assumptions = facts.assumptions;
    const std::string host = facts.assumptions.value("host");
    machine = TRY(host.empty() ? profiles.detect(facts, host_name())
                               : profiles.detect(only_assumed, host));
  }
  if (const Words* assumed = facts.assumptions.find("machine_arch")) {
    machine.profile.arch = assumed->back();
  }
  return machine;
}

Status add_pack(Files& files, const Reference& pack, const Words& directories, Facts& facts) {
  const std::string name = formatted("packs/{}.toml", lower(pack.name));
  const size_t before = files.size();
  TRY_STATUS(add_builtin(files, "rules/" + name, "use disable rule profile hazard failure"));
  for (const std::string& directory : directories) {
    TRY(add_file(files, join_path(directory, name), Provenance::discovered, facts));
  }
  if (files.size() > before) {
    return success();
  }
  Words known;
  for (const BuiltinFile& file : builtin_files()) {
    if (file.name.starts_with("rules/packs/")) {
      known.push_back(with_extension(file_name(file.name), ""));
    }
  }
  return fail(R"({}: unknown pack "{}"; the built-in packs are {})", pack.named_by, pack.name,
              join(known, ", "));
}

Result<Words> add_packs(Files& files, const PolicyRequest& request, const Files& written,
                        Facts& facts) {
  std::vector<Reference> wanted;
  for (const RuleFile& file : written) {
    append(wanted, file.use);
  }
  for (const std::string& name : split(facts.variable("FLAGMAN_USE"), k_pack_separators)) {
    wanted.push_back({name, "FLAGMAN_USE"});
  }
  for (const std::string& name : request.use) {
    wanted.push_back({name, "--use"});
  }
  const Words directories = request.only_builtin ? Words{} : configuration_directories();
  Words names;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (!has(names, lower(wanted[i].name))) {
      names.push_back(lower(wanted[i].name));
      TRY_STATUS(add_pack(files, wanted[i], directories, facts));
      append(wanted, files.back().use);
    }
  }
  return names;
}

// Of the items that share an id, keeps the last. Drops those that are disabled.
template <typename Item>
void settle(std::vector<Item>& items, const std::vector<Reference>& disabled) {
  llvm::StringSet<> taken;
  for (const Reference& id : disabled) {
    taken.insert(id.name);
  }
  const auto has_lost = [&](const Item& item) { return !taken.insert(item.id).second; };
  // From the back, since the first to be asked wins.
  items.erase(items.begin(), std::remove_if(items.rbegin(), items.rend(), has_lost).base());
}

template <typename Item>
void move_all(std::vector<Item>& from, std::vector<Item>& to) {
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
}

// What a rule takes from a variable that is named like a secret, or gives to one.
void remember_secrets_of(const Rule& rule) {
  const auto remember_variables_in = [](std::string_view text, bool is_secret) {
    for (const std::string& name : variables_named_in(text)) {
      if (is_secret || names_a_secret(name, Masking::certain)) {
        remember_secret(variable(name), Masking::certain);
      }
    }
  };
  for (const std::string& text : option_texts(rule)) {
    remember_variables_in(text, false);
  }
  for (const auto& [name, text] : rule.environment) {
    const bool is_secret = names_a_secret(name, Masking::certain);
    remember_variables_in(text, is_secret);
    if (is_secret && !contains(text, "${")) {
      remember_secret(text, Masking::certain);
    }
  }
}

} // namespace

Words configuration_directories() {
  const std::string prefix = install_prefix();
  Words directories = {join_path(prefix == "/usr" || prefix.empty() ? "/" : prefix, "etc/flagman")};
  if (std::string own = user_directory("XDG_CONFIG_HOME", ".config"); !own.empty()) {
    directories.push_back(std::move(own));
  }
  return directories;
}

Result<Policy> load_policy(const PolicyRequest& request, Facts& facts) {
  Policy policy;
  Files written = request.only_builtin ? Files{} : TRY(load_written_files(request, policy, facts));

  // The packs come first, since one of them may hold this machine's profile.
  Files chosen;
  policy.packs = TRY(add_packs(chosen, request, written, facts));
  move_all(written, chosen);
  for (RuleFile& file : chosen) {
    policy.profiles.add(std::move(file.profiles));
  }
  policy.machine = TRY(choose_machine(request, chosen, policy.profiles, facts));

  Files layers;
  TRY_STATUS(add_builtin(layers, "rules/general/", "rule"));
  for (const std::string& name : llvm::reverse(policy.machine.lineage)) {
    TRY_STATUS(add_builtin(layers, formatted("rules/machines/{}.toml", name), "rule"));
  }
  move_all(chosen, layers);

  for (RuleFile& file : layers) {
    move_all(file.rules, policy.rules);
    move_all(file.tests, policy.tests);
    move_all(file.hazards, policy.own_hazards);
    move_all(policy.own_failures, file.failures);
    policy.own_failures = std::move(file.failures);
    append(policy.disabled, file.disable);
    policy.chain = file.chain.value_or(policy.chain);
    policy.speed = file.speed.value_or(policy.speed);
    policy.memory = file.memory.value_or(policy.memory);
    policy.stamps = file.stamp.value_or(policy.stamps);
    if (!file.digest.empty()) {
      policy.files.push_back({file.path, file.digest});
    }
  }
  for (const Reference& id : policy.disabled) {
    if (policy.find_rule(id.name) != nullptr ||
        std::ranges::count(policy.own_hazards, id.name, &Hazard::id) > 0 ||
        std::ranges::count(policy.own_failures, id.name, &FailureKind::id) > 0) {
      policy.known_ids.push_back(id.name);
    }
  }
  settle(policy.rules, policy.disabled);
  std::ranges::for_each(policy.rules, remember_secrets_of);
  if (const std::optional<std::string_view> chain = find_variable("FLAGMAN_CHAIN")) {
    policy.chain = split_shell_words(replace_all(*chain, ",", " "));
  }
  TRY_STATUS(apply_speed_variables(policy.speed, policy.memory));
  if (!variable("FLAGMAN_STAMP").empty()) {
    policy.stamps = variable_is_on("FLAGMAN_STAMP");
  }
  if (const std::string gpu = lower(trim(facts.variable("FLAGMAN_GPU")));
      !gpu.empty() && named<GpuKind>(gpu) == GpuKind::unknown) {
    return fail(R"(FLAGMAN_GPU is "{}", which is not one of: cuda, hip, sycl, none)", gpu);
  }
  return policy;
}

Result<std::vector<Hazard>> Policy::hazards() const {
  Files files;
  TRY_STATUS(add_builtin(files, "rules/hazards/", "hazard"));
  std::vector<Hazard> all;
  for (RuleFile& file : files) {
    move_all(file.hazards, all);
  }
  append(all, own_hazards);
  settle(all, disabled);
  return all;
}

Result<std::vector<FailureKind>> Policy::failures() const {
  Files files;
  TRY_STATUS(add_builtin(files, "rules/failures/", "failure"));
  std::vector<FailureKind> all = own_failures;
  for (RuleFile& file : files) {
    move_all(file.failures, all);
  }
  std::erase_if(all, [&](const FailureKind& kind) {
    return std::ranges::count(disabled, kind.id, &Reference::name) > 0;
  });
  return all;
}

std::string builtin_home_of(std::string_view id) {
  for (const BuiltinFile& file : builtin_files()) {
    const RuleFile content =
        optional_of(read_rule_file(*file.root, file.name)).value_or(RuleFile{});
    if (std::ranges::count(content.rules, id, &Rule::id) +
            std::ranges::count(content.hazards, id, &Hazard::id) +
            std::ranges::count(content.failures, id, &FailureKind::id) >
        0) {
      const std::string_view kind = file_name(parent_path(file.name));
      return listed("packs machines", kind)
                 ? formatted("the {} {}", kind.substr(0, kind.size() - 1),
                             with_extension(file_name(file.name), ""))
                 : std::string(file.name);
    }
  }
  return "";
}

std::string Policy::digest() const {
  std::string text = formatted("{} {} {}\n", join(machine.lineage, " "), machine.profile.arch,
                               machine.profile.gtl);
  for (const Rule& rule : rules) {
    text += rule_text(rule);
  }
  return flagman::digest(text);
}

bool Policy::asks_about(std::string_view keys) const {
  return std::ranges::any_of(rules, [&](const Rule& rule) { return rule.guard.asks_about(keys); });
}

const Rule* Policy::find_rule(std::string_view id) const {
  const auto found = std::ranges::find(rules, id, &Rule::id);
  return found == rules.end() ? nullptr : &*found;
}

} // namespace flagman
