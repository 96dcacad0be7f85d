#include "audit/programs.hpp"

#include "support/paths.hpp"
#include "toolchain/cmake.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace flagman {
namespace {

constexpr size_t k_examples = 20;

// The names in an archive of GNU ar. Each has a header of 60 bytes, and the long ones stand in a
// member called "//". LLVM's reader would bring every object format into the executable.
Words members_on_disk(const std::string& path) {
  const std::optional<MappedFile> file = optional_of(MappedFile::open(path));
  llvm::StringRef rest = file ? file->bytes() : "";
  Words names;
  llvm::StringRef long_names;
  size_t size = 0;
  for (rest = rest.consume_front("!<arch>\n") ? rest : "";
       llvm::to_integer(rest.substr(48, 10).trim(), size, 10);
       rest = rest.substr(60 + size + (size % 2))) {
    const llvm::StringRef name = rest.take_front(16).trim();
    size_t offset = 0;
    long_names = name == "//" ? rest.substr(60, size) : long_names;
    const bool is_long =
        std::string_view(name).starts_with('/') && llvm::to_integer(name.substr(1), offset, 10);
    names.push_back((is_long ? long_names.substr(offset) : name).split('/').first.str());
  }
  return names;
}

// "libm.so" for /lib/libm.so.6.
std::string_view unversioned(std::string_view path) {
  const std::string_view name = file_name(path);
  return name.substr(0, contains(name, ".so.") ? name.find(".so.") + 3 : name.size());
}

} // namespace

uint32_t Programs::number_of(const Character& character) {
  const auto [entry, is_new] = m_numbers.try_emplace(character, m_characters.size());
  if (is_new) {
    m_characters.push_back(character);
  }
  return entry->second;
}

void Programs::add_object(std::string path, Location where, uint32_t character) {
  m_objects.push_back({std::move(path), std::move(where), character});
}

void Programs::add_archive(const std::string& path, const Words& members) {
  append(m_members[std::string(file_name(path))], members);
}

void Programs::add_link(const std::string& output, Location where, const Command& command,
                        std::string_view directory, bool links_device_code) {
  // A command that compiles and links has its sources as an object at the output's path.
  Link& link = m_links.emplace_back(Link{output, std::move(where), {output}, links_device_code});
  for (const Argument& argument : command.arguments) {
    if (argument.meaning() == Meaning::input ||
        (argument.meaning() == Meaning::linker_option && argument.value.ends_with(".a"))) {
      link.inputs.push_back(absolute_path(directory, argument.value));
    } else if (argument.meaning() == Meaning::library) {
      append(link.inputs,
             Words{formatted("lib{}.a", argument.value), formatted("lib{}.so", argument.value)});
    }
  }
}

Words Programs::linked_objects() const {
  Words paths;
  for (const Link& link : m_links) {
    std::ranges::copy_if(link.inputs, std::back_inserter(paths),
                         [](const std::string& path) { return path.ends_with(".o"); });
  }
  return paths;
}

void Programs::add_to(Group& group, const Object& object) {
  if (std::vector<const Object*>& examples = group[object.character];
      examples.size() < k_examples) {
    examples.push_back(&object);
  }
}

void Programs::merge(Group& group, const Group& more) {
  for (const auto& [character, examples] : more) {
    std::ranges::for_each(examples, [&](const Object* object) { add_to(group, *object); });
  }
}

// Archivers leave no record, so the members come from a log, a CMake target or the file itself.
const Programs::Group& Programs::archive_named(const std::string& path) {
  const auto [entry, is_new] = m_archives.try_emplace(path);
  Group& group = entry->second;
  if (!is_new) {
    return group;
  }
  llvm::StringRef target = file_name(path);
  target.consume_front("lib");
  target.consume_back(".a");
  if (const auto listed_members = m_members.find(std::string(file_name(path)));
      listed_members != m_members.end()) {
    for (const std::string& member : listed_members->second) {
      if (const auto object = m_by_path.find(member); object != m_by_path.end()) {
        add_to(group, *object->second);
      }
    }
  } else if (m_targets.contains(target)) {
    group = m_targets[target];
  } else {
    for (const std::string& member : members_on_disk(path)) {
      if (m_by_name.count(member) == 1) {
        add_to(group, *m_by_name.find(member)->second);
      }
    }
  }
  return group;
}

Programs::Group Programs::group_of(const Link& link, Reach reach, std::set<const Link*>& seen) {
  Group group;
  for (const std::string& input :
       seen.insert(&link).second ? std::span(link.inputs) : std::span<const std::string>()) {
    const auto object = m_by_path.find(input);
    const auto library = m_links_by_name.find(unversioned(input));
    if (object != m_by_path.end()) {
      add_to(group, *object->second);
    } else if (input.ends_with(".a")) {
      merge(group, archive_named(input));
    }
    if (library != m_links_by_name.end() && reach == Reach::shared_libraries) {
      merge(group, group_of(*library->second, reach, seen));
    }
  }
  return group;
}

// A macro changes what a header declares, so it counts across shared libraries. The rest do not.
void Programs::check_group(const Group& group, Reach reach, std::string_view name,
                           Findings& findings) {
  struct Holder {
    const Trait* trait;
    const Character* character;
    const std::vector<const Object*>* objects;
  };
  std::map<std::pair<const Symptom*, std::string_view>, std::vector<Holder>> questions;
  for (const auto& [number, objects] : group) {
    for (const Trait& trait : m_characters[number].traits) {
      if (trait.symptom->agreement.value_or(Agreement{}).on.starts_with("-D") ==
          (reach == Reach::shared_libraries)) {
        questions[{trait.symptom, trait.name}].push_back({&trait, &m_characters[number], &objects});
      }
    }
  }
  for (auto& [question, holders] : questions) {
    const Agreement agreement = question.first->agreement.value_or(Agreement{});
    std::set<std::string_view> languages_with_value;
    for (const Holder& holder : holders) {
      if (agreement.by_language && holder.trait->value != agreement.fallback) {
        languages_with_value.insert(holder.character->language);
      }
    }
    std::erase_if(holders, [&](const Holder& holder) {
      return holder.trait->value == agreement.fallback &&
             languages_with_value.contains(holder.character->language);
    });
    const auto differs = [&](const Holder& other) {
      return other.trait->value != holders.front().trait->value &&
             (!agreement.by_language ||
              other.character->language != holders.front().character->language);
    };
    if (std::ranges::none_of(holders, differs)) {
      continue;
    }
    // The odd files come first, and one file stands for the majority.
    std::ranges::sort(holders, {}, [](const Holder& holder) {
      return std::pair(holder.objects->size(), holder.objects->front());
    });
    for (const Holder& holder : holders) {
      const bool is_majority =
          holder.objects->size() > holders.front().objects->size() && &holder == &holders.back();
      const size_t index = findings.index_of(finding_for(*holder.trait->hazard, *question.first));
      for (const Object* object :
           std::span(*holder.objects).first(is_majority ? 1 : holder.objects->size())) {
        if (m_reported.emplace(index, object).second) {
          Location& location = findings.all[index].locations.emplace_back(object->where);
          location.evidence = formatted("{} is {}{}, in {}", question.second, holder.trait->value,
                                        is_majority ? " here and in others" : "", name);
        }
      }
    }
  }
}

void Programs::check(const HazardChecks& hazards, Findings& findings) {
  Group everything;
  for (const Object& object : m_objects) {
    add_to(m_targets[cmake_target_in(object.path)], object);
    add_to(everything, object);
    if (!m_links.empty()) {
      m_by_path[object.path] = &object;
      m_by_name.emplace(file_name(object.path), &object);
    }
  }
  bool has_device_link = false;
  for (const Link& link : m_links) {
    m_links_by_name[unversioned(link.output)] = &link;
    has_device_link = has_device_link || link.output.ends_with(".o");
  }

  const std::optional<Finding> no_device_link = hazards.finding_named("rdc-no-device-link");
  bool any_linked = false;
  for (const Link& link : m_links) {
    for (const Reach reach : {Reach::static_libraries, Reach::shared_libraries}) {
      std::set<const Link*> seen;
      const Group group = group_of(link, reach, seen);
      any_linked = any_linked || !group.empty();
      check_group(group, reach, file_name(link.output), findings);
      const auto relocatable = std::ranges::find_if(
          group, [&](const auto& entry) { return m_characters[entry.first].needs_device_link; });
      if (no_device_link && reach == Reach::static_libraries && relocatable != group.end() &&
          !link.links_device_code && !has_device_link) {
        Location where = link.where;
        where.evidence =
            formatted("{} is relocatable", file_name(relocatable->second.front()->path));
        findings.add(*no_device_link, where);
      }
    }
  }
  // A database shows no links. A CMake target is linked together, and a whole build usually is.
  for (const auto& [target, group] : m_targets) {
    if (!target.empty() || !any_linked) {
      check_group(group, Reach::static_libraries, target.empty() ? "the build" : target, findings);
    }
  }
  if (!any_linked) {
    check_group(everything, Reach::shared_libraries, "the build", findings);
  }
}

} // namespace flagman
