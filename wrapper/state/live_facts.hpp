// Facts about this machine as it is now, found on first use and cached.
#pragma once

#include "planning/command/job.hpp"
#include "planning/toolchain/compiler_identity.hpp"
#include "planning/toolchain/disk_facts.hpp"
#include "state/nesting.hpp"
#include "state/small_cache.hpp"

namespace flagman {

struct ProgramSurvey;

class LiveFacts : public DiskFacts {
public:
  // Compilers are asked with `query_environment` applied. It has to tell a flagman behind one of
  // them that the question is no step of a build.
  explicit LiveFacts(VariableEdits query_environment = Nesting{.depth = 1}.variables())
      : m_query_environment(std::move(query_environment)) {}

  std::string nvcc() override;
  std::string newer_nvcc_options(const std::string& nvcc) override;
  Words configured_options(std::string_view program) override { return trace(program).options; }
  Words cuda_library_directories(const std::string& nvcc) override;
  std::string cuda_toolkit(const std::string& nvcc) override;
  std::string cuda_version(const Command& command) override;
  std::string rocm_version(const Command& command) override;
  DeviceCode device_code(const std::string& path) override;
  std::string real_path(const std::string& path) override;
  std::string executable(std::string_view program) override;
  std::string user_id_of(const std::string& name) override;

  // With a warm cache this starts no process, and looks once at each file that it covers. A script
  // that flagman knows nothing of is read, but never run. nvcc has its default host compiler.
  CompilerIdentity identity(std::string_view program);
  // The same for a job, whose words may choose nvcc's host compiler, and with its own variables.
  CompilerIdentity identity(const Job& job);

  // For planning the next command as its own launch would, which has asked no script yet.
  void forget_compilers() { m_compilers.clear(); }

  // The executable that `program` names, other than a link to flagman; empty when there is none.
  const std::string& locate(std::string_view program);

protected:
  std::optional<std::string_view> look_up_variable(std::string_view name) const override;
  Compiler identify(std::string_view program, bool run_scripts) override;
  Compiler known_compiler(std::string_view program) override;
  bool obeys(std::string_view wrapper, std::string_view name) const override;

private:
  struct Traced {
    CompilerIdentity identity;
    std::string files; // their state on this host, which shows any replacement
    Words options;
    bool may_ask = false;
  };

  std::optional<std::string> output_of(Words words);
  Traced trace(std::string_view program);
  Traced trace_file(const std::string& path);
  ProgramSurvey survey(const std::string& path, std::string& files);
  std::string locate_untraced(const std::string& name);
  std::string question_about(std::string_view topic, const std::string& files);
  std::optional<std::string> answer_of(const std::string& path, const std::string& option);
  std::optional<Compiler> version_of(const std::string& path, const std::string& files);
  Words profile_directories(const std::string& nvcc, std::string_view setting);
  std::optional<std::string> ask_version(const std::string& path);

  VariableEdits m_query_environment;
  SmallCache m_cache{kept_path(Kept::facts), size_t{64} * 1024};
  std::string m_steering; // a digest of the variables that could steer a wrapper
  std::map<std::string, std::optional<std::string>> m_answers;
  std::map<std::string, Traced, std::less<>> m_traced;
  Words m_tracing; // the programs that lead to the one in hand
  Variables m_paths;
  Variables m_toolkits;
  std::map<std::string, Compiler, std::less<>> m_compilers;
};

} // namespace flagman
