#include "running/isolation/private_copies.hpp"

#include "running/isolation/detours.hpp"
#include "running/isolation/offers.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

using namespace llvm::ELF;
using Symbol = ObjectFile::Symbol;
using Reference = ObjectFile::Reference;

// All the bytes of the instructions that a function with an empty body has, on x86-64 and on Arm.
constexpr std::string_view k_bytes_of_nothing =
    "\xf3\x0f\x1e\xfa\x55\x48\x89\xe5\x90\x5d\xc3\x1f\x20\x03\xd5\xc0\x5f\xd6\x24";

// Data whose address means nothing, and that has to suit the code: the tables of std::visit, and
// the counters of Clang's profiles.
constexpr std::string_view k_parts_of_code =
    "_ZNSt8__detail9__variant*_S_vtable* _ZZ*__do_visit* _ZZNSt*__variant_detail* __prof[cdb]*";

enum class Fate : uint8_t { shared, made_private, offered };

struct Copy {
  const ObjectFile::Group* group = nullptr;
  std::vector<uint32_t> symbols; // that it defines for other objects
  std::vector<uint32_t> uses;    // the symbols that it refers to
  bool is_used = false;
  bool is_called = false; // or is in a vtable
  bool is_vtable = false;
  Fate fate = Fate::shared;
};

bool names_vtable(const Symbol& symbol) {
  return is_vtables_name(symbol.name);
}

bool is_call(const Reference& reference, unsigned machine) {
  if (machine == EM_X86_64) {
    return reference.type == R_X86_64_PLT32;
  }
  return machine != EM_AARCH64 || reference.type == R_AARCH64_CALL26 ||
         reference.type == R_AARCH64_JUMP26;
}

class Separator {
public:
  Separator(ObjectFile& object, const Isolation& isolation, const Declarations& declarations)
      : m_object(object), m_symbols(object.symbols()), m_isolation(isolation),
        m_declarations(declarations), m_copies(object.groups().size()),
        m_copy_at(object.sections().size()) {}

  Status separate() {
    survey();
    for (Copy& copy : m_copies) {
      copy.fate = can_be_private(copy) ? Fate::made_private : Fate::shared;
    }
    take_tables_of_labels();
    find_shared_start_up();
    share_vtables_of_shared_data();
    choose_offers();
    rename();
    return add_detours();
  }

private:
  Copy* copy_of(uint32_t symbol) const {
    const uint32_t section = m_symbols[symbol].section;
    return section < m_copy_at.size() ? m_copy_at[section] : nullptr;
  }

  bool all_symbols(const Copy& copy, bool (*test)(const Symbol&)) const {
    return std::ranges::all_of(copy.symbols, [&](uint32_t i) { return test(m_symbols[i]); });
  }

  void survey() {
    for (size_t i = 0; i < m_copies.size(); ++i) {
      m_copies[i].group = &m_object.groups()[i];
      for (const uint32_t section : m_copies[i].group->sections) {
        m_copy_at[section] = section == 0 ? nullptr : &m_copies[i];
      }
    }
    for (uint32_t i = 0; i < m_symbols.size(); ++i) {
      if (Copy* copy = copy_of(i); copy != nullptr && !m_symbols[i].is_local()) {
        copy->symbols.push_back(i);
      }
    }
    for (Copy& copy : m_copies) {
      copy.is_vtable = all_symbols(copy, names_vtable);
    }
    for (const Reference& reference : m_object.references()) {
      Copy* from = m_copy_at[reference.section];
      Copy* to = copy_of(reference.symbol);
      if (from != nullptr) {
        from->uses.push_back(reference.symbol);
      }
      if (to != nullptr && to != from &&
          m_symbols[reference.symbol].entry.getType() != STT_SECTION) {
        to->is_used = true;
        to->is_called = to->is_called || is_call(reference, m_object.machine()) ||
                        (from != nullptr && from->is_vtable);
      }
    }
  }

  // `template <class T> void tag() {}` is there for its address, which stands for T. Without RTTI,
  // std::any knows a type in the same way.
  bool stands_for_a_type(const Copy& copy) const {
    const Symbol& function = m_symbols[copy.symbols.front()];
    if (!m_isolation.has_rtti && glob_matches("_ZNSt3any*9_S_manage*", function.name)) {
      return true;
    }
    const std::span<char> code = m_object.content(function.section);
    const auto does_nothing = [](char byte) { return has(k_bytes_of_nothing, byte); };
    const auto is_itself = [&](uint32_t symbol) { return copy_of(symbol) == &copy; };
    const bool gives_own_address =
        !copy.uses.empty() && code.size() <= 20 && std::ranges::all_of(copy.uses, is_itself);
    const bool is_empty = copy.uses.empty() && std::ranges::all_of(code, does_nothing);
    return glob_matches("_Z*I*v", function.name) &&
           (gives_own_address || (is_empty && !copy.is_called));
  }

  // HIP launches a kernel by a variable that points at its stub.
  bool is_kernels_handle(const Copy& copy) const {
    return copy.uses.size() == 1 && contains(m_symbols[copy.uses.front()].name, "__device_stub__");
  }

  bool may_be_final(const std::string& vtable) const {
    const auto is_in_name = [&](const std::string& name) {
      return contains(vtable, formatted("{}{}", name.size(), name));
    };
    // The scopes of a class within a function end at that function.
    if (glob_matches("_ZT?Z*", vtable)) {
      return std::ranges::any_of(m_declarations.final_classes, is_in_name);
    }
    const std::vector<Scope> scopes = scopes_of(vtable);
    return scopes.empty() || m_declarations.final_classes.contains(scopes.back().name);
  }

  bool can_be_renamed(const Copy& copy) const {
    const auto is_vague = [](const Symbol& symbol) {
      return symbol.entry.getBinding() != STB_GLOBAL;
    };
    return !copy.symbols.empty() && all_symbols(copy, is_vague) &&
           m_symbols[copy.group->signature].entry.getType() != STT_SECTION;
  }

  bool can_be_private(const Copy& copy) const {
    if (!can_be_renamed(copy)) {
      return false;
    }
    const std::string& name = m_symbols[copy.symbols.front()].name;
    if (copy.is_vtable) {
      return !m_isolation.compares_vtables || (!m_declarations.offers_all && !may_be_final(name));
    }
    if (all_symbols(copy, [](const Symbol& symbol) { return symbol.is_function(); })) {
      return !stands_for_a_type(copy);
    }
    return is_kernels_handle(copy) || any_glob_matches(k_parts_of_code, name);
  }

  // The table of a computed goto points into the middle of one copy, and suits no other.
  void take_tables_of_labels() {
    const auto is_within_private_code = [&](uint32_t symbol) {
      const Copy* copy = copy_of(symbol);
      return m_symbols[symbol].is_local() && copy != nullptr && copy->fate != Fate::shared;
    };
    for (Copy& copy : m_copies) {
      if (can_be_renamed(copy) && std::ranges::any_of(copy.uses, is_within_private_code)) {
        copy.fate = Fate::made_private;
      }
    }
  }

  // GCC has every file that sees an inline variable offer to initialise it, and the first in the
  // link does so. Unlike Clang, it puts that code among the file's own.
  void find_shared_start_up() {
    for (const Symbol& function : m_symbols) {
      if (!m_isolation.is_bold || !function.is_local() ||
          !any_glob_matches("_GLOBAL__sub_I* _Z*__static_initialization_and_destruction*",
                            function.name)) {
        continue;
      }
      std::vector<const Reference*> references;
      for (const Reference& reference : m_object.references()) {
        if (reference.section == function.section &&
            reference.offset - function.entry.st_value < function.entry.st_size) {
          references.push_back(&reference);
        }
      }
      const auto is_shared_guard = [&](const Reference* reference) {
        const Symbol& guard = m_symbols[reference->symbol];
        return !guard.is_local() && glob_matches("_ZGV[!Z]*", guard.name);
      };
      if (std::ranges::any_of(references, is_shared_guard)) {
        m_in_shared_start_up.insert(references.begin(), references.end());
      }
    }
  }

  bool serves_all_files(const Reference& reference) const {
    const Copy* from = m_copy_at[reference.section];
    return (from != nullptr && from->fate == Fate::shared) ||
           m_in_shared_start_up.contains(&reference);
  }

  // A static local of a class with virtual functions may point at its vtable from the start.
  void share_vtables_of_shared_data() {
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (const Reference& reference : m_object.references()) {
        Copy* used = copy_of(reference.symbol);
        if (used != nullptr && used->is_vtable && used->fate != Fate::shared &&
            serves_all_files(reference)) {
          used->fate = Fate::shared;
          has_changed = true;
        }
      }
    }
  }

  // The classes with a virtual function that is defined here and is not inline. Such a file may be
  // the only one with the vtable. GCC leaves the destructor out of an abstract class's.
  std::set<std::string> classes_defined_here() const {
    std::set<uint32_t> in_vtables;
    for (const Copy& copy : m_copies) {
      in_vtables.insert(copy.uses.begin(), copy.is_vtable ? copy.uses.end() : copy.uses.begin());
    }
    // Under -fno-semantic-interposition a vtable has no names for them.
    const bool has_nameless = std::ranges::any_of(in_vtables, [&](uint32_t symbol) {
      return m_symbols[symbol].is_local() && copy_of(symbol) == nullptr;
    });
    std::set<std::string> classes;
    for (uint32_t i = 0; i < m_symbols.size(); ++i) {
      const Symbol& symbol = m_symbols[i];
      if (symbol.section != 0 && symbol.is_function() && !symbol.is_local() &&
          copy_of(i) == nullptr &&
          (has_nameless || in_vtables.contains(i) || symbol.name.ends_with("D0Ev"))) {
        const std::vector<Scope> scopes = scopes_of(symbol.name);
        classes.insert(scopes.size() > 1 ? scopes[scopes.size() - 2].path : "");
      }
    }
    return classes;
  }

  void choose_offers() {
    std::vector<Copy*> copies;
    std::vector<Candidate> candidates;
    for (Copy& copy : m_copies) {
      if (copy.fate == Fate::made_private) {
        copies.push_back(&copy);
        candidates.push_back({m_symbols[copy.symbols.front()].name, copy.is_used});
      }
    }
    find_offers(candidates, m_declarations);
    const std::set<std::string> own_classes = classes_defined_here();
    const auto is_of_own_class = [&](uint32_t symbol) {
      const std::vector<Scope> scopes = scopes_of(m_symbols[symbol].name);
      return !scopes.empty() && own_classes.contains(scopes.back().path);
    };
    for (size_t i = 0; i < copies.size(); ++i) {
      if (candidates[i].is_offered ||
          (copies[i]->is_vtable && std::ranges::any_of(copies[i]->symbols, is_of_own_class))) {
        copies[i]->fate = Fate::offered;
      }
    }
  }

  void rename() {
    const std::string_view offered = m_isolation.is_bold ? k_bold_suffix : k_offered_suffix;
    for (const Copy& copy : m_copies) {
      if (copy.fate == Fate::shared) {
        continue;
      }
      const std::string suffix = formatted(
          "{}{}", copy.fate == Fate::offered ? offered : k_private_suffix, m_isolation.id);
      // The signature of a constructor's or a destructor's group is a name of its own.
      if (const uint32_t signature = copy.group->signature; !has(copy.symbols, signature)) {
        m_object.rename(signature, m_symbols[signature].name + suffix);
      }
      for (const uint32_t symbol : copy.symbols) {
        const Symbol old = m_symbols[symbol];
        m_object.rename(symbol, old.name + suffix);
        if (copy.fate == Fate::offered) {
          m_plain[symbol] = m_object.add_symbol(old);
        }
      }
    }
  }

  uint32_t detour_for(uint32_t symbol, Detours& detours) {
    Symbol plain = m_symbols[symbol];
    plain.name.erase(plain.name.rfind(k_private_suffix));
    plain.section = 0;
    plain.entry.st_value = 0;
    plain.entry.st_size = 0;
    plain.entry.setType(STT_NOTYPE);
    std::string name = formatted("{}.flagman_detour.{}", plain.name, m_isolation.id);
    return detours.add(std::move(name), m_object.add_symbol(plain), symbol);
  }

  Status add_detours() {
    Detours detours(m_object);
    for (const Reference& reference : m_object.references()) {
      const Copy* to = copy_of(reference.symbol);
      const uint32_t symbol = reference.symbol;
      if (to == nullptr || to->fate == Fate::shared || m_symbols[symbol].is_local() ||
          !serves_all_files(reference)) {
        continue;
      }
      if (!m_plain.contains(symbol) && m_symbols[symbol].is_function()) {
        if (detours.are_possible()) {
          m_plain[symbol] = detour_for(symbol, detours);
        } else if (m_isolation.is_bold) {
          return fail(
              "shared data points at one of its functions, and flagman has no code for this "
              "processor that would keep other files from running it");
        }
      }
      if (const auto plain = m_plain.find(symbol); plain != m_plain.end()) {
        m_object.redirect(reference, plain->second);
      }
    }
    detours.finish();
    return success();
  }

  ObjectFile& m_object;
  const std::vector<Symbol>& m_symbols;
  const Isolation& m_isolation;
  const Declarations& m_declarations;
  std::vector<Copy> m_copies;   // one for each group
  std::vector<Copy*> m_copy_at; // by section
  std::set<const Reference*> m_in_shared_start_up;
  std::map<uint32_t, uint32_t> m_plain; // for a renamed symbol, what shared data has to point at
};

} // namespace

Status make_private_copies(ObjectFile& object, const Isolation& isolation,
                           const Declarations& declarations) {
  return Separator(object, isolation, declarations).separate();
}

} // namespace flagman
