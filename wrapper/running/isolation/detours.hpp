// Code that runs another file's copy of a function if the program has one, and else the private
// one.
//
// Data that stays shared, such as a table of functions in a static local, may be taken from any
// object. If it pointed at a private copy, every file would run that. It cannot point at the plain
// name either, since no other file need define it. A weak reference is null in that case, and a
// detour looks.
#pragma once

#include "running/isolation/object_file.hpp"

namespace flagman {

class Detours {
public:
  explicit Detours(ObjectFile& object);

  // Whether there is such code for the object's processor.
  bool are_possible() const { return m_recipe != nullptr; }
  // Returns the symbol, called `name`, of a detour to the symbol `plain` or else to `own`.
  uint32_t add(std::string name, uint32_t plain, uint32_t own);
  // Puts them into the object.
  void finish();

  struct Recipe;

private:
  ObjectFile& m_object;
  const Recipe* m_recipe = nullptr;
  std::string m_code;
  std::vector<ElfImage::Elf_Rela> m_relocations;
};

} // namespace flagman
