#include "running/isolation/offers.hpp"

#include "support/paths.hpp"

namespace flagman {
namespace {

// An explicit instantiation that a symbol may be part of.
struct Instance {
  std::string name; // of the template
  std::string path; // with the symbol's arguments
  size_t count = 0; // of the source's explicit instantiations of that name
};

bool is_of_standard_library(const std::vector<Scope>& scopes) {
  return listed("std __gnu_cxx", scopes.front().name);
}

std::vector<Instance> instances_of(const std::vector<Scope>& scopes, bool is_vtable,
                                   const Declarations& declarations) {
  std::vector<Instance> instances;
  const Scope& last = scopes.back();
  // A class does not instantiate its member templates.
  if (is_vtable || !last.has_arguments) {
    for (const Scope& scope : std::span(scopes).first(scopes.size() - (is_vtable ? 0 : 1))) {
      const auto known = declarations.instantiated_classes.find(scope.name);
      if (known != declarations.instantiated_classes.end() && contains(scope.path, "<")) {
        instances.push_back({"class " + scope.name, scope.path, known->second});
      }
    }
  }
  const auto known = declarations.instantiated_functions.find(last.name);
  if (!is_vtable && known != declarations.instantiated_functions.end() &&
      contains(last.path, "<") && !is_of_standard_library(scopes)) {
    instances.push_back({last.name, last.path, known->second});
  }
  return instances;
}

bool is_defined_in_source(const std::vector<Scope>& scopes, const Declarations& declarations) {
  const std::string around = scopes.size() > 1 ? scopes[scopes.size() - 2].name : "";
  return declarations.defined_in_source.contains(formatted("{}::{}", around, scopes.back().name));
}

} // namespace

// The source gives a template's name, but its arguments may hide behind aliases. An instance with a
// function that nothing uses is explicit for certain. If there are as many of those as the source
// has instantiations, the others are implicit, and otherwise any may be explicit.
void find_offers(std::span<Candidate> candidates, const Declarations& declarations) {
  const bool declares_any = !declarations.instantiated_classes.empty() ||
                            !declarations.instantiated_functions.empty() ||
                            !declarations.defined_in_source.empty();
  std::vector<std::vector<Instance>> instances(candidates.size());
  std::map<std::string, std::set<std::string>> certain; // the paths, by name
  for (size_t i = 0; i < candidates.size(); ++i) {
    Candidate& candidate = candidates[i];
    candidate.is_offered = declarations.offers_all || !candidate.is_used;
    const std::vector<Scope> scopes =
        declares_any ? scopes_of(candidate.name) : std::vector<Scope>();
    if (scopes.empty()) {
      continue;
    }
    candidate.is_offered = candidate.is_offered || is_defined_in_source(scopes, declarations);
    instances[i] = instances_of(scopes, glob_matches("_ZT[VTC]*", candidate.name), declarations);
    for (const Instance& instance : candidate.is_used ? std::vector<Instance>() : instances[i]) {
      certain[instance.name].insert(instance.path);
    }
  }
  for (size_t i = 0; i < candidates.size(); ++i) {
    for (const Instance& instance : instances[i]) {
      const std::set<std::string>& paths = certain[instance.name];
      if (paths.size() < instance.count || paths.contains(instance.path)) {
        candidates[i].is_offered = true;
      }
    }
  }
}

} // namespace flagman
