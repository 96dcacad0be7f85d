#include "running/isolation/detours.hpp"

#include <array>

namespace flagman {

using namespace llvm::ELF;

struct Detours::Recipe {
  struct Gap {
    uint32_t offset = 0;
    uint32_t type = 0; // of its relocation; 0 for none
    int addend = 0;
    bool is_for_own = false;
  };

  unsigned machine = 0;
  std::array<uint8_t, 24> code{};
  std::array<Gap, 3> gaps;
};

namespace {

// Each uses only a register that the ABI leaves to the linker's own stubs.
// clang-format off
constexpr auto k_recipes = std::to_array<Detours::Recipe>({
    {EM_X86_64,
     {0xf3, 0x0f, 0x1e, 0xfa,       // endbr64
      0x4c, 0x8b, 0x1d, 0, 0, 0, 0, // mov   plain@GOTPCREL(%rip), %r11
      0x4d, 0x85, 0xdb,             // test  %r11, %r11
      0x0f, 0x84, 0, 0, 0, 0,       // je    own@PLT
      0x41, 0xff, 0xe3,             // jmp   *%r11
      0xcc},                        // int3
     {{{7, R_X86_64_GOTPCREL, -4}, {16, R_X86_64_PLT32, -4, true}}}},
    {EM_AARCH64,
     {0x5f, 0x24, 0x03, 0xd5,  // bti   c
      0x10, 0x00, 0x00, 0x90,  // adrp  x16, :got:plain
      0x10, 0x02, 0x40, 0xf9,  // ldr   x16, [x16, :got_lo12:plain]
      0x50, 0x00, 0x00, 0xb4,  // cbz   x16, .+8
      0x00, 0x02, 0x1f, 0xd6,  // br    x16
      0x00, 0x00, 0x00, 0x14}, // b     own
     {{{4, R_AARCH64_ADR_GOT_PAGE}, {8, R_AARCH64_LD64_GOT_LO12_NC}, {20, R_AARCH64_JUMP26, 0, true}}}},
});
// clang-format on

} // namespace

Detours::Detours(ObjectFile& object) : m_object(object) {
  const auto* found = std::ranges::find(k_recipes, object.machine(), &Recipe::machine);
  m_recipe = found == k_recipes.end() ? nullptr : found;
}

uint32_t Detours::add(std::string name, uint32_t plain, uint32_t own) {
  const size_t start = m_code.size();
  m_code.append(m_recipe->code.begin(), m_recipe->code.end());
  for (const Recipe::Gap& gap : m_recipe->gaps) {
    if (gap.type != 0) {
      ElfImage::Elf_Rela relocation{};
      relocation.r_offset = start + gap.offset;
      relocation.r_addend = gap.addend;
      relocation.setSymbolAndType(gap.is_for_own ? own : plain, gap.type, false);
      m_relocations.push_back(relocation);
    }
  }
  ElfSymbol entry{};
  entry.setBindingAndType(STB_WEAK, STT_FUNC);
  entry.setVisibility(STV_HIDDEN);
  entry.st_value = start;
  entry.st_size = m_recipe->code.size();
  return m_object.add_symbol({std::move(name), entry, m_object.next_section()});
}

void Detours::finish() {
  if (!m_code.empty()) {
    m_object.add_code(".text.flagman_detours", std::move(m_code), m_relocations);
  }
}

} // namespace flagman
