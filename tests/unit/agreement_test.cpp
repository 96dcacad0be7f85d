#include "helpers.hpp"
#include "inspecting/audit/agreements.hpp"

namespace flagman {
namespace {

// The value that the command gives to what a hazard with `agree = { on = ON }` compares.
std::string value_for(const std::string& on, const std::string& line) {
  const std::string text = formatted(
      "[[hazard]]\nid = 'h'\nseverity = 'note'\nwhy = 'w'\nfix = 'f'\nagree = {{ on = '{}' }}", on);
  const RuleFile file = llvm::cantFail(parse_rule_file(text, "test.toml"));
  const Agreement agreement = file.hazards.front().symptoms.front().agreement.value_or(Agreement{});
  Facts facts;
  const Words words = split_shell_words(line);
  const Command command = Command::parse(words, facts.dialect_of(words.front()));
  const CommandSummary summary = summarize(command);
  const Machine machine;
  const MatchContext context(command, summary, &summary.sources.front(), "/b", machine, facts);
  const Variables values = AgreementReader(agreement).values_in(context);
  return values.empty() ? "" : values.begin()->second;
}

} // namespace

TEST_CASE("an agreement reads its option in any spelling") {
  struct Row {
    std::string on;
    std::string command;
    std::string value;
  };
  const std::vector<Row> rows = {
      {"real-size", "gfortran -c a.f90", "32"},
      {"real-size", "gfortran -fdefault-real-8 -c a.f90", "64"},
      {"real-size", "flang -fdefault-real-8 -c a.f90", "64"},
      {"real-size", "ifx -r8 -c a.f90", "64"},
      {"real-size", "ifx -r8 -real-size 32 -c a.f90", "32"},
      {"real-size", "crayftn -s real64 -c a.f90", "64"},
      {"real-size", "crayftn -sdefault64 -c a.f90", "64"},
      {"real-size", "nvfortran -r8 -c a.f90", "64"},
      {"real-size", "xlf -qrealsize=8 -c a.f90", "64"},
      {"real-size", "mpif90 -r8 -c a.f90", "64"},
      {"-fdefault-real-8", "ifx -real-size 64 -c a.f90", "64"},
      {"integer-size", "gfortran -fdefault-integer-8 -c a.f90", "64"},
      {"integer-size", "ifx -integer-size 64 -c a.f90", "64"},
      {"integer-size", "crayftn -s integer64 -c a.f90", "64"},
      {"integer-size", "xlf -qintsize=8 -c a.f90", "64"},
      {"-fshort-enums", "gcc -c a.c", "off"},
      {"-fshort-enums", "gcc -fshort-enums -fno-short-enums -c a.c", "off"},
      {"-fshort-enums", "nvcc -Xcompiler=-fPIC,-fshort-enums -c a.cu", "on"},
      {"-fno-rtti", "g++ -c a.cpp", "on"},
      {"-ffast-math", "g++ -Ofast -c a.cpp", "on"},
      {"-march", "gcc -march=znver2 -march=znver3 -c a.c", "znver3"},
      {"-march=*", "gcc -c a.c", "not given"},
      {"-fpack-struct", "gcc -fpack-struct=4 -c a.c", "-fpack-struct=4"},
      {"-fpack-struct=*", "gcc -c a.c", "not given"},
      {"openmp-runtime", "gfortran -fopenmp -c a.f90", "libgomp"},
      {"openmp-runtime", "clang -fopenmp -c a.c", "libomp"},
      {"openmp-runtime", "clang -fopenmp=libiomp5 -c a.c", "libiomp5"},
      {"openmp-runtime", "ifx -qopenmp -c a.f90", "libiomp5"},
      {"openmp-runtime", "ifx -qopenmp -qno-openmp -c a.f90", ""},
      {"openmp-runtime", "crayftn -h omp -c a.f90", "libcraymp"},
      {"openmp-runtime", "nvfortran -mp=gpu -c a.f90", "libnvomp"},
      {"openmp-runtime", "nvcc -ccbin g++ -Xcompiler -fopenmp -c a.cu", "libgomp"},
      {"openmp-runtime", "gcc -fopenmp-simd -c a.c", ""},
  };
  for (const Row& row : rows) {
    CAPTURE(row.on, row.command);
    CHECK(value_for(row.on, row.command) == row.value);
  }
}

} // namespace flagman
