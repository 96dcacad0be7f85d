// Seeded edits of random commands, in every dialect.
#include "helpers.hpp"

#include <algorithm>

using namespace flagman;

namespace {

struct Vendor {
  const char* compiler;
  const char* suffix;
  // Separated by "|". Each is written out here, so that the test does not share the tables' faults.
  const char* options;
};

// clang-format off
const std::vector<Vendor> vendors = {
    {"gfortran", "F90", "-O2|-O0|-Ofast|-ffast-math|-fno-finite-math-only|-J m|-J n|-isystem inc|-D A=2|-Wp,-DB|-fdefault-real-8|--param x=1|-g|-g0"},
    {"clang++", "cpp", "-O1|-O3|-Xclang -a|-Xclang b|-mllvm -c=1|-Xarch_gfx90a -O2|-Xopenmp-target=amdgcn -march=gfx90a|-march=x|-target t|-Wall|-Wno-unused|-include h.h"},
    {"nvcc", "cu", "-O2|-O3|-arch sm_80|-arch=sm_90|-Xptxas -v|-Werror all-warnings|-maxrregcount 64|-lineinfo|-DA|-ccbin g++"},
    {"ifx", "F90", "-O2|-O0|-fast|-xHost|-march=x|-real-size 64|-r4|-integer-size 64|-assume byterecl|-assume nobyterecl|-check bounds|-check all|-fp-model precise|-fp-model fast=2|-fp-model source|-convert big_endian|-heap-arrays 10|-zany 7|-zero|-module m"},
    {"icpx", "cpp", "-O2|-O0|-xCORE-AVX2|-x Host|-march=x|-fp-model precise|-fp-model=fast|-debug minimal|-unroll|-Xs -a|-Xsycl-target-backend=spir64 -b|-diag-disable 5"},
    {"crayftn", "F90", "-O2|-O 1|-O ipa0|-h ipa5|-h omp|-hnoomp|-s real64|-s real32|-s integer64|-M 878|-m 0|-e m|-d m|-f free|-K trap=fp|-R b|-x acc|-N 255|-J m"},
    {"nvfortran", "F90", "-O2|-O0|-fast|-Mnovect|-Mvect=simd|-tp zen3|-tp=px|-module m|-gpu=cc80|-cuda|-r8|-r4|-Kieee|-Mfree|-rc f"},
    {"flang", "F90", "-O2|-O0|-J m|-module-dir n|-mmlir -a|-Xflang -b|-fdefault-real-8|-ffast-math|-fintrinsic-modules-path p"},
    {"xlf90", "F90", "-O2|-O3|-qnoopt|-qstrict|-qnostrict|-WF,-DA=1|-WF,-DA=2|-qrealsize=8|-qmoddir=m|-u|-I inc"},
    {"xlc", "c", "-O2|-O3|-qarch=pwr8|-qarch=pwr9|-qsmp=omp|-qnosmp|-D A|-include h.h"},
};
// clang-format on

std::string random_command(Random& random, const Vendor& vendor, const Words& options) {
  Words parts(random.below(7));
  std::ranges::generate(parts, [&] { return random.one_of(options); });
  const auto place = parts.begin() + static_cast<ptrdiff_t>(random.below(parts.size() + 1));
  parts.insert(place, formatted("a.{0} b.{0}", vendor.suffix));
  return formatted("{} {} -c", vendor.compiler, join(parts, " "));
}

Command parsed(const std::string& line) {
  const Words words = split_shell_words(line);
  return Command::parse(words, Facts().dialect_of(words.front()));
}

// What is left of a line without the whole options and the sources; nothing, unless one has broken.
std::string broken_pieces(const std::string& line, const Vendor& vendor, Words options) {
  // nvcc's options are spelled anew when a rule adds them.
  append(options, split("-arch=sm_80|--Werror all-warnings|-O3|-ffinite-math-only|-c|&&", "|"));
  append(options, Words{vendor.compiler, formatted("a.{}", vendor.suffix),
                        formatted("b.{}", vendor.suffix)});
  std::ranges::sort(options, std::greater(), &std::string::size);
  std::string rest = " " + line + " ";
  for (const std::string& option : options) {
    while (contains(rest, " " + option + " ")) {
      rest = replace_all(rest, " " + option + " ", " | ");
    }
  }
  return join(split(rest, " |"), " ");
}

} // namespace

TEST_CASE("edits keep a command whole in every dialect", "[property]") {
  for (const Vendor& vendor : vendors) {
    const Words options = split(vendor.options, "|");
    size_t undone = 0;
    for (unsigned seed = 0; seed < 200; ++seed) {
      Random random(seed);
      const std::string line = random_command(random, vendor, options);
      const std::string& option = random.one_of(options);
      const Policy add = rule_with(formatted("add = ['{}']", option));
      const Policy remove = rule_with(formatted("remove = ['{}']", option));
      const Policy split =
          rule_with(formatted("when = {{ source = 'a.*' }}\nadd = ['{}']", option));
      CAPTURE(seed, line, option);

      for (const Policy* policy : {&add, &remove}) {
        const std::string once = planned(line, *policy);
        REQUIRE(planned(once, *policy) == once);
        REQUIRE(broken_pieces(once, vendor, options).empty());
      }
      const std::string parts = planned(line, split);
      REQUIRE(broken_pieces(parts, vendor, options).empty());
      REQUIRE(parts.ends_with(replace_all(line, formatted(" a.{}", vendor.suffix), "")));

      // Where the command neither has the option nor loses a rival to it, the two edits cancel out.
      const std::string added = planned(line, add);
      if (planned(line, remove) == line && added.starts_with(line + " ")) {
        const Command restored = parsed(planned(added, remove));
        REQUIRE(same_effect(restored.arguments, parsed(line).arguments, restored.dialect));
        ++undone;
      }
    }
    CHECK(undone > 50);
  }
}
