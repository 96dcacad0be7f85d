#include "inspecting/audit/programs.hpp"

#include "planning/cmake/cmake.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

constexpr size_t k_examples = 20;

// The directory that holds the CMakeFiles of an object; empty for any other object.
std::string_view directory_of_target(std::string_view object) {
  if (cmake_target_in(object).empty()) {
    return "";
  }
  return object.substr(0, object.rfind("/CMakeFiles/"));
}

} // namespace

void Programs::add_object(std::string path, Location where, TraitsId traits) {
  m_objects.push_back({std::move(path), std::move(where), traits});
}

void Programs::add_link(const std::string& output, Location where, const Command& command,
                        std::string_view directory, Facts& facts, bool links_device_code) {
  m_links.push_back({m_graph.products().size(), std::move(where), links_device_code});
  m_graph.add_link(output, command, directory, facts);
}

Words Programs::linked_objects() const {
  Words paths;
  for (const Link& link : m_links) {
    std::ranges::copy_if(m_graph.products()[link.product].inputs, std::back_inserter(paths),
                         [](const std::string& path) { return path.ends_with(".o"); });
  }
  return paths;
}

void Programs::add_to(Group& group, const Object& object) {
  std::vector<const Object*>& examples = group[object.traits];
  if (examples.size() < k_examples) {
    examples.push_back(&object);
  }
}

void Programs::add_to(Group& group, std::string_view path) const {
  if (const auto object = m_by_path.find(path); object != m_by_path.end()) {
    add_to(group, *object->second);
  }
}

void Programs::merge(Group& group, const Group& more) {
  for (const auto& [traits, examples] : more) {
    for (const Object* object : examples) {
      add_to(group, *object);
    }
  }
}

const Programs::Group* Programs::target_of_archive(const std::string& path) const {
  llvm::StringRef name = file_name(path);
  name.consume_front("lib");
  name.consume_back(".a");
  const auto targets = m_targets.find(name);
  if (name.empty() || targets == m_targets.end()) {
    return nullptr;
  }
  if (targets->second.size() == 1) {
    return &targets->second.begin()->second;
  }
  const auto beside = targets->second.find(parent_path(path));
  return beside == targets->second.end() ? nullptr : &beside->second;
}

// Archivers leave no record, so the members come from a log, a CMake target or the file itself.
const Programs::Group& Programs::archive_named(const std::string& path) {
  const auto [entry, is_new] = m_archives.try_emplace(path);
  Group& group = entry->second;
  if (!is_new) {
    return group;
  }
  if (const std::vector<const Product*> logged = m_graph.products_named(path); !logged.empty()) {
    for (const Product* archive : logged) {
      std::ranges::for_each(archive->inputs, [&](const auto& member) { add_to(group, member); });
    }
  } else if (const Group* target = target_of_archive(path)) {
    group = *target;
  } else if (path.starts_with('/')) {
    // Another project's archive may have a util.o too.
    for (const auto& [object, has_namesakes, has_members_size] : m_graph.members_of(path)) {
      if (!has_namesakes && (has_members_size || !file_status(object))) {
        add_to(group, object);
      }
    }
  }
  return group;
}

Programs::Group Programs::group_of(const Product& link, Relation relation,
                                   std::set<const Product*>& seen) {
  Group group;
  if (!seen.insert(&link).second) {
    return group;
  }
  // A command that compiles and links has its sources as an object at the output's path.
  add_to(group, link.path);
  for (const std::string& input : link.inputs) {
    add_to(group, input);
    if (input.ends_with(".a")) {
      merge(group, archive_named(input));
    } else if (relation == Relation::loaded_together) {
      if (const auto libraries = m_graph.products_named(input); !libraries.empty()) {
        merge(group, group_of(*libraries.back(), relation, seen));
      }
    }
  }
  return group;
}

// A macro or an option changes what a header or a module declares, and a process has room for one
// OpenMP runtime, so these count across shared libraries. Where no link is known, only a macro is
// worth the guess that a whole build is one program.
bool Programs::is_asked_of(const Agreement& agreement, Relation relation) {
  using enum Agreement::Kind;
  if (relation == Relation::same_build) {
    return agreement.kind == macro;
  }
  const bool crosses_libraries =
      agreement.kind == macro || agreement.kind == option || agreement.kind == openmp_runtime;
  return crosses_libraries == (relation == Relation::loaded_together);
}

// Where languages are compared, a language that states a value loses its files that do not.
bool Programs::disagree(std::vector<Party>& parties) {
  const Agreement& agreement = *parties.front().trait->agreement;
  if (agreement.by_language) {
    std::set<bool> stating;
    for (const Party& party : parties) {
      if (party.trait->value != agreement.fallback) {
        stating.insert(party.is_fortran);
      }
    }
    std::erase_if(parties, [&](const Party& party) {
      return party.trait->value == agreement.fallback && stating.contains(party.is_fortran);
    });
  }
  const Party& first = parties.front();
  return std::ranges::any_of(parties, [&](const Party& other) {
    const bool is_compared = !agreement.by_language || other.is_fortran != first.is_fortran;
    return is_compared && other.trait->value != first.trait->value;
  });
}

// The odd files come first, and one file stands for the majority.
void Programs::report(std::vector<Party>& parties, std::string_view name) {
  std::ranges::sort(parties, {}, [](const Party& party) {
    return std::pair(party.objects.size(), party.objects.front());
  });
  for (const Party& party : parties) {
    const Trait& trait = *party.trait;
    const size_t index = m_findings.index_of(finding_for(*trait.hazard, *trait.symptom));
    std::span<const Object* const> shown = party.objects;
    std::string_view others;
    if (&party == &parties.back() && shown.size() > parties.front().objects.size()) {
      shown = shown.first(1);
      others = " here and in others";
    }
    for (const Object* object : shown.first(std::min(shown.size(), k_examples))) {
      if (m_reported.emplace(index, object).second) {
        Location& location = m_findings.all[index].locations.emplace_back(object->where);
        location.evidence = formatted("{} is {}{}, in {}", trait.name, trait.value, others, name);
      }
    }
  }
}

void Programs::check_group(const Group& group, Relation relation, std::string_view name) {
  std::map<std::pair<const Symptom*, std::string_view>, std::vector<Party>> questions;
  for (const auto& [id, objects] : group) {
    const bool is_fortran = m_traits[id].is_fortran;
    for (const Trait& trait : m_traits[id].traits) {
      if (!is_asked_of(*trait.agreement, relation)) {
        continue;
      }
      std::vector<Party>& parties = questions[{trait.symptom, trait.name}];
      const auto same = std::ranges::find_if(parties, [&](const Party& party) {
        return party.trait->value == trait.value && party.is_fortran == is_fortran;
      });
      if (same == parties.end()) {
        parties.push_back({&trait, is_fortran, objects});
      } else {
        append(same->objects, objects);
      }
    }
  }
  for (auto& [question, parties] : questions) {
    if (disagree(parties)) {
      report(parties, name);
    }
  }
}

bool Programs::check_link(const Link& link, bool needs_own_device_link, HazardChecks& hazards) {
  const Product& product = m_graph.products()[link.product];
  const std::string_view name = file_name(product.path);
  std::set<const Product*> seen;
  const Group linked = group_of(product, Relation::linked, seen);
  check_group(linked, Relation::linked, name);
  seen.clear();
  const Group loaded = group_of(product, Relation::loaded_together, seen);
  check_group(loaded, Relation::loaded_together, name);

  const auto relocatable = std::ranges::find_if(
      linked, [&](const auto& entry) { return m_traits[entry.first].needs_device_link; });
  if (needs_own_device_link && relocatable != linked.end() && !link.links_device_code) {
    Location where = link.where;
    where.evidence = formatted("{} is relocatable", file_name(relocatable->second.front()->path));
    hazards.report("rdc-no-device-link", where);
  }
  return !loaded.empty();
}

void Programs::check(HazardChecks& hazards) {
  Group everything;
  for (const Object& object : m_objects) {
    add_to(m_targets[cmake_target_in(object.path)][directory_of_target(object.path)], object);
    add_to(everything, object);
    if (!m_links.empty()) {
      m_by_path[object.path] = &object;
      m_graph.add_object(object.path);
    }
  }
  // A link that makes an object is the device link of the others.
  const bool has_device_link = std::ranges::any_of(m_links, [&](const Link& link) {
    return m_graph.products()[link.product].path.ends_with(".o");
  });
  bool any_linked = false;
  for (const Link& link : m_links) {
    any_linked = check_link(link, !has_device_link, hazards) || any_linked;
  }
  // A database shows no links. A CMake target is linked together, and a whole build usually is.
  if (!any_linked) {
    check_group(everything, Relation::same_build, "the build");
  }
  for (const auto& [target, groups] : m_targets) {
    if (target.empty() && any_linked) {
      continue;
    }
    const std::string_view name = target.empty() ? "the build" : target;
    for (const auto& [directory, group] : groups) {
      check_group(group, Relation::linked, name);
      check_group(group, Relation::loaded_together, name);
    }
  }
}

} // namespace flagman
