#include "running/isolation/offers.hpp"

#include <algorithm>
#include <map>

namespace flagman {
namespace {

// The explicit instantiations of one name, and the instances that may be theirs.
//
// The source gives a template's name, but its arguments may hide behind aliases. An instance is
// taken as explicit if the source spells it as the compiler does, or if it has a function that
// nothing uses. If those account for all the instantiations, the other instances are implicit.
class Template {
public:
  void add_instantiation(const Instantiation& instantiation) {
    m_unmatched.push_back(&instantiation);
  }

  // A function of the standard library is not meant by its bare name.
  bool has_scope(std::string_view scope) const {
    const auto is_in_it = [&](const Instantiation* one) { return one->scope == scope; };
    return std::ranges::any_of(m_unmatched, is_in_it) || std::ranges::any_of(m_matched, is_in_it);
  }

  void add_instance(const std::string& path, bool is_unused) {
    m_has_instances = true;
    const std::string bare = "::" + replace_all(path, " ", "");
    std::erase_if(m_unmatched, [&](const Instantiation* one) {
      const bool is_it = contains(one->written, "<") && bare.ends_with("::" + one->written);
      if (is_it) {
        m_matched.push_back(one);
        m_spelled.insert(path);
      }
      return is_it;
    });
    if (is_unused && !m_spelled.contains(path)) {
      m_unused.insert(path);
    }
  }

  bool may_be_explicit(const std::string& path) const {
    return m_spelled.contains(path) || m_unused.contains(path) ||
           m_unused.size() < m_unmatched.size();
  }

  bool has_instances() const { return m_has_instances; }

private:
  bool m_has_instances = false;
  std::vector<const Instantiation*> m_matched;
  std::vector<const Instantiation*> m_unmatched;
  std::set<std::string> m_spelled;
  std::set<std::string> m_unused;
};

using Templates = std::map<std::pair<bool, std::string>, Template>; // by is_class and name

struct Instance {
  Template* of = nullptr;
  std::string path;
};

std::string scope_around(const std::vector<Scope>& scopes) {
  return scopes.size() > 1 ? scopes[scopes.size() - 2].name : "";
}

// Those that a symbol with these scopes may be part of.
std::vector<Instance> instances_of(const std::vector<Scope>& scopes, bool is_vtable,
                                   Templates& templates) {
  std::vector<Instance> instances;
  const Scope& last = scopes.back();
  // A class does not instantiate its member templates.
  if (is_vtable || !last.has_arguments) {
    for (const Scope& scope : std::span(scopes).first(scopes.size() - (is_vtable ? 0 : 1))) {
      const auto known = templates.find({true, scope.name});
      if (known != templates.end() && contains(scope.path, "<")) {
        instances.push_back({&known->second, scope.path});
      }
    }
  }
  const auto known = templates.find({false, last.name});
  const bool is_standard = listed("std __gnu_cxx", scopes.front().name);
  if (!is_vtable && known != templates.end() &&
      std::ranges::any_of(scopes, &Scope::has_arguments) &&
      (!is_standard || known->second.has_scope(scope_around(scopes)))) {
    instances.push_back({&known->second, last.path});
  }
  return instances;
}

// Each file that uses a thread_local has its own function to reach it.
bool may_be_for_others(const Candidate& candidate) {
  return !candidate.is_used && !candidate.name.starts_with("_ZTW");
}

} // namespace

void find_offers(std::span<Candidate> candidates, const Declarations& declarations) {
  Templates templates;
  for (const Instantiation& instantiation : declarations.instantiations) {
    templates[{instantiation.is_class, instantiation.name}].add_instantiation(instantiation);
  }
  const bool declares_any = !templates.empty() || !declarations.defined_in_source.empty();
  std::vector<std::vector<Instance>> instances(candidates.size());
  for (size_t i = 0; i < candidates.size(); ++i) {
    Candidate& candidate = candidates[i];
    candidate.is_offered = declarations.offers_all;
    const std::vector<Scope> scopes =
        declares_any ? scopes_of(candidate.name) : std::vector<Scope>();
    if (scopes.empty()) {
      // It may be an instantiation that the demangler is too old for.
      candidate.is_offered = candidate.is_offered || (declares_any && may_be_for_others(candidate));
      continue;
    }
    if (declarations.defined_in_source.contains(scope_around(scopes) + "::" + scopes.back().name)) {
      candidate.is_offered = true;
    }
    instances[i] = instances_of(scopes, is_vtables_name(candidate.name), templates);
    for (const Instance& instance : instances[i]) {
      // One that may belong to two instantiations proves neither.
      instance.of->add_instance(instance.path,
                                may_be_for_others(candidate) && instances[i].size() == 1);
    }
  }
  // GCC also emits a function whose last call it then optimises away. So an unused one counts only
  // if dlsym may look for it, or if an instantiation hides its very name behind an alias.
  const bool lacks_instances = std::ranges::any_of(
      templates, [](const auto& entry) { return !entry.second.has_instances(); });
  for (size_t i = 0; i < candidates.size(); ++i) {
    Candidate& candidate = candidates[i];
    const bool counts_if_unused =
        lacks_instances || is_vtables_name(candidate.name) || !candidate.name.starts_with("_Z");
    const auto may_be_explicit = [](const Instance& instance) {
      return instance.of->may_be_explicit(instance.path);
    };
    candidate.is_offered = candidate.is_offered ||
                           (counts_if_unused && may_be_for_others(candidate)) ||
                           std::ranges::any_of(instances[i], may_be_explicit);
  }
}

bool is_vtables_name(std::string_view name) {
  return name.starts_with("_ZTV") || name.starts_with("_ZTT") || name.starts_with("_ZTC");
}

} // namespace flagman
