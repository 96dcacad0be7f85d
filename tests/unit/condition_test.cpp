#include "helpers.hpp"
#include "support/files.hpp"
#include "support/json_reader.hpp"

#include <set>

namespace flagman {
namespace {

Words values_of(std::string_view key, const std::string& line, Facts& facts) {
  const Words words = split_shell_words(line);
  const Command command = Command::parse(words, facts.dialect_of(words.front()));
  const CommandSummary summary = summarize(command);
  const Machine machine;
  const Source* source = summary.sources.empty() ? nullptr : &summary.sources.front();
  Words found;
  find_condition_key(key)->values(MatchContext(command, summary, source, "/b", machine, facts),
                                  found);
  return found;
}

std::string project_file(const std::string& name) {
  return llvm::cantFail(read_file(FLAGMAN_SOURCE_DIR "/" + name));
}

// The keys of the object that `path` leads to.
void add_keys_at(JsonReader& json, std::span<const std::string> path, std::set<std::string>& keys) {
  json.object([&](std::string_view key) {
    if (path.empty()) {
      keys.emplace(key);
    }
    if (!path.empty() && key == path.front()) {
      add_keys_at(json, path.subspan(1), keys);
    } else {
      json.skip();
    }
  });
}

std::set<std::string> names_in_schema(const Words& definitions) {
  const std::string schema = project_file("share/flagman/schemas/rules.schema.json");
  std::set<std::string> names;
  for (const std::string& definition : definitions) {
    JsonReader json(schema);
    add_keys_at(json, Words{"$defs", definition, "properties"}, names);
  }
  return names;
}

std::set<std::string> names_in_loader(KeysOf owner) {
  std::set<std::string> names;
  for (const ConditionKey& key : condition_keys(owner)) {
    names.emplace(key.name);
  }
  return names;
}

} // namespace

TEST_CASE("the schema and the loader know the same conditions") {
  CHECK(names_in_schema({"conditions"}) == names_in_loader(KeysOf::rule));
  CHECK(names_in_schema({"conditions", "hazard_clause"}) == names_in_loader(KeysOf::hazard));
}

TEST_CASE("the manual describes every condition") {
  const std::string page = project_file("docs/rules.md");
  for (const ConditionKey& key : condition_keys(KeysOf::hazard)) {
    CAPTURE(key.name);
    CHECK(contains(page, formatted("`{}`", key.name)));
  }
}

TEST_CASE(
    "a condition reads no macro, include directory or unknown option that it has not declared") {
  const Words extras =
      split("-DX=1 -UX -DKOKKOS_DEPENDENCE -D__HIP_PLATFORM_AMD__ -DCMAKE_INTDIR=Debug -I/x -I/k "
            "-isystem/k -I/opt/rocm-6.2.4/include -I/sw/cuda/12.6/include -I/opt/openmpi/include "
            "-I/opt/cray/pe/mpich/8.1.28/include -idirafter/x -fsycl --hip-link "
            "-frandom-seed=1 --gcc-toolchain=/opt/rocm-6.1.0 --unknown=/sw/cuda/12.6/x",
            " ");
  FilesInMemory facts(Variables{{"/k/KokkosCore_config.h", "#define KOKKOS_VERSION 40601\n"
                                                           "#define KOKKOS_ENABLE_CUDA\n"}});
  const Machine machine;
  size_t changes = 0;
  for (const std::string line : {"g++ -O2 -c a.cpp", "nvcc -arch=sm_80 -c a.cu", "ifx -c a.F90"}) {
    for (const std::string& extra : extras) {
      const Words words = split_shell_words(line + " " + extra);
      const Command command = Command::parse(words, facts.dialect_of(words.front()));
      const CommandSummary summary = summarize(command);
      const MatchContext context(command, summary, nullptr, "/b", machine, facts);
      const Argument& argument = command.arguments.back();
      for (const ConditionKey& key : condition_keys(KeysOf::hazard)) {
        if (!needs_declaring(argument) || key.values == nullptr || key.name == "mentions" ||
            values_of(key.name, line, facts) == values_of(key.name, line + " " + extra, facts)) {
          continue;
        }
        // Of a stray option, only the first two characters count.
        if (key.name == "stray_flag" && argument.meaning() == Meaning::unknown) {
          continue;
        }
        ++changes;
        CAPTURE(key.name, line, extra);
        CHECK(is_declared(argument, context));
      }
    }
  }
  CHECK(changes > 20);
}

TEST_CASE("config is CMake's configuration") {
  const std::pair<std::string, std::string> cache = {"/b/CMakeCache.txt",
                                                     "\nCMAKE_BUILD_TYPE:STRING=Release\n"};
  const Variables single = {cache};
  const Variables uncached = {cache, {"/b/.flagman/config", "Debug\n"}};
  const Variables several = {{"/b/CMakeCache.txt", ""}, {"/b/CMakeFiles/impl-Debug.ninja", ""}};
  struct Row {
    Variables files;
    std::string command;
    std::string configuration;
  };
  const std::vector<Row> rows = {
      {{}, "gcc -c a.c", ""},
      {single, "gcc -c a.c -o CMakeFiles/t.dir/Debug/a.c.o", "release"},
      {single, "gcc CMakeFiles/t.dir/a.c.o -o t", "release"},
      {uncached, "gcc -c a.c", "debug"},
      {{}, R"(gcc -DCMAKE_INTDIR=\"RelWithDebInfo\" -c a.c)", "relwithdebinfo"},
      {several, "gcc CMakeFiles/t.dir/Debug/a.c.o -o Debug/t", "debug"},
      {several, "gfortran -c a.f90 -o sub/CMakeFiles/t.dir/Debug/a.f90.o", "debug"},
      {several, "gcc -c a.c", ""},
  };
  for (const Row& row : rows) {
    CAPTURE(row.command);
    FilesInMemory facts(row.files);
    CHECK(values_of("config", row.command, facts) == Words{row.configuration});
  }
}

TEST_CASE("off a known machine, mpi is that of the wrapper or of the command's paths") {
  FilesInMemory facts({{"/a/bin/mpicc", "#!/bin/bash\nCC=$MPICH_CC\n"},
                       {"/b/bin/mpicc", "opal_init_util"},
                       {"/c/bin/mpiicx", "I_MPI_ROOT= MPICH_CC"},
                       {"/opt/cray/pe/mpich/8.1/bin/mpicc", "MPICH_CC"}});
  const Variables rows = {
      {"/a/bin/mpicc -c a.c", "mpich"},
      {"/b/bin/mpicc a.o -o app", "openmpi"},
      {"/c/bin/mpiicx -c a.c", "intel-mpi"},
      {"/opt/cray/pe/mpich/8.1/bin/mpicc -c a.c", "cray-mpich"},
      {"nvcc -ccbin /a/bin/mpicc -c a.cu", "mpich"},
      {"mpicc.openmpi -c a.c", "openmpi"},
      {"gcc -isystem /usr/lib/x86_64-linux-gnu/openmpi/include -c a.c", "openmpi"},
      {"gcc a.o /sw/mvapich2-2.3/lib/libmpi.so -o app", "mvapich"},
      {"mpicc -c a.c", ""},
      {"gcc -I/home/me/build-openmpi -c /src/mpich/a.c", ""},
  };
  for (const auto& [command, mpi] : rows) {
    const std::string line = command;
    CAPTURE(line);
    CHECK(values_of("mpi", line, facts) == Words{mpi});
  }
}

TEST_CASE("level and gpu read each vendor's spelling") {
  Facts facts;
  CHECK(values_of("level", "gfortran -c a.f90", facts) == Words{"0"});
  CHECK(values_of("level", "ifx -c a.f90", facts) == Words{"2"});
  CHECK(values_of("level", "g++ -O3 -Os -c a.cpp", facts) == Words{"s"});
  CHECK(values_of("gpu", "nvfortran -acc -gpu=cc80 -c a.f90", facts) == Words{"cuda"});
  CHECK(values_of("gpu", "nvfortran -cuda a.o -o app", facts) == Words{"cuda"});
  CHECK(values_of("gpu", "icpx -fsycl -c a.cpp", facts) == Words{"sycl"});
  CHECK(values_of("gpu", "nvfortran -c a.f90", facts) == Words{"none"});
}

} // namespace flagman
