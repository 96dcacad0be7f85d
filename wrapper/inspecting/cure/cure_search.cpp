#include "inspecting/cure/cure_search.hpp"

#include "inspecting/cure/candidates.hpp"
#include "inspecting/diagnose/search.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// For one command. Most cures are found with the first.
constexpr size_t k_max_runs = 60;

// Two standards cancel each other, and the same options for the same files add nothing.
bool adds_to(const Prescriptions& given, const Prescription& next) {
  const auto is_standard = [](const Remedy& remedy) {
    return !remedy.add.empty() && remedy.add.front().starts_with("-std=");
  };
  return std::ranges::any_of(next.files, [&](const std::string& file) {
    return std::ranges::none_of(given, [&](const Prescription& earlier) {
      return has(earlier.files, file) &&
             (earlier.remedy == next.remedy ||
              (is_standard(earlier.remedy) && is_standard(next.remedy)));
    });
  });
}

// What came of a command under some prescriptions.
struct Response {
  Prescriptions given;
  Record run;
  Diagnosis diagnosis; // if it failed

  bool is_beyond(const Response& earlier) const {
    const Diagnosis& old = earlier.diagnosis;
    if (old.is_about_a_link()) {
      return diagnosis.is_about_a_link() && diagnosis.advice.why != old.advice.why;
    }
    const bool is_further = diagnosis.errors.front().file != old.errors.front().file ||
                            diagnosis.errors.front().line >= old.errors.front().line;
    return is_further && diagnosis.advice.id != "option-unknown" &&
           !contains(run.diagnostics, old.errors.front().text);
  }
};

class CureSearch {
public:
  CureSearch(const Record& command, const Clinic& clinic)
      : m_command(command), m_clinic(clinic), m_attempt{.command = command} {}

  Result<Attempt> run() && {
    if (const std::string option = option_that_writes_in_place(m_command);
        !option.empty() && !m_clinic.may_write) {
      m_attempt.remarks = {formatted(
          "It was not run, since {} would write into the build. --fix does run it.", option)};
      return std::move(m_attempt);
    }
    const Response start = TRY(respond_to({}));
    const Compiler& then = m_command.toolchain.compiler;
    if (const Compiler& now = start.run.toolchain.compiler;
        !then.version.empty() && !now.version.empty() && now.version != then.version) {
      return fail("{} failed with {} {}, but that is now {}; load the build's modules first",
                  m_command.main_file(), m_command.asked.front(), then.version, now.version);
    }
    m_attempt.succeeds_as_it_is = !start.run.failed();
    if (start.run.failed() && TRY(go_on_from(start))) {
      TRY_STATUS(drop_needless());
    }
    return std::move(m_attempt);
  }

private:
  // The objects of the other commands that `given` changes, compiled anew in scratch.
  Result<std::optional<Variables>> stand_ins_for(const Prescriptions& given,
                                                 const std::string& rules) {
    Variables stand_ins;
    for (const auto& [key, record] : m_clinic.graph.records()) {
      if (record.step != Step::compile || record.failed()) {
        continue;
      }
      const Words sources = sources_of(record);
      const Words objects = outputs_of(record);
      for (size_t i = 0; i < sources.size() && i < objects.size(); ++i) {
        std::string options;
        for (const Prescription& prescription : given) {
          options += has(prescription.files, sources[i]) ? cure_text({prescription.remedy}) : "";
        }
        if (options.empty()) {
          continue;
        }
        std::string& stand_in = m_objects[objects[i] + options];
        if (stand_in.empty()) {
          const Record run = TRY(m_clinic.rehearsals.run(part_for(record, i), rules));
          if (run.failed()) {
            return std::nullopt;
          }
          stand_in = run.output;
        }
        stand_ins[objects[i]] = stand_in;
      }
    }
    return stand_ins;
  }

  Result<Response> respond_to(Prescriptions given) {
    ++m_runs;
    const std::string rules = m_clinic.rules.text_for(given);
    std::optional<Variables> stand_ins = Variables{};
    if (summarize(parse_asked(m_command)).links()) {
      stand_ins = TRY(stand_ins_for(given, rules));
    }
    Response response = {.given = std::move(given), .run = m_command};
    if (stand_ins) {
      response.run = TRY(m_clinic.rehearsals.run(m_command, rules, *stand_ins));
    }
    if (response.run.failed()) {
      response.diagnosis = diagnose_command(response.run, m_clinic.catalogue, [](std::string_view) {
                             return HazardSign();
                           }).value_or(Diagnosis{.errors = {{}}});
    }
    return response;
  }

  // Whether it has found a cure.
  Result<bool> go_on_from(Response state) {
    Surroundings surroundings = {.recorded = m_command.environment};
    surroundings.recorded["BUILD_PREFIX"] = join(m_clinic.prefixes, ":");
    search_machine(state.diagnosis, surroundings);
    std::vector<Response> further;
    for (const auto& [prescription, is_particular] : TRY(candidates_for(
             state.diagnosis, m_command, state.run.diagnostics, m_clinic, m_attempt.remarks))) {
      if (m_runs >= k_max_runs || !adds_to(state.given, prescription)) {
        continue;
      }
      Prescriptions given = state.given;
      given.push_back(prescription);
      Response response = TRY(respond_to(std::move(given)));
      if (!response.run.failed()) {
        m_attempt.cure = std::move(response.given);
        return true;
      }
      if (const std::string text = cure_text({prescription.remedy});
          !has(m_attempt.in_vain, text)) {
        m_attempt.in_vain.push_back(text);
      }
      if (!response.is_beyond(state)) {
        continue;
      }
      // A general remedy may well cure all at once, so those are all tried before any is built on.
      if (!is_particular) {
        further.push_back(std::move(response));
      } else if (TRY(go_on_from(std::move(response)))) {
        return true;
      }
    }
    std::ranges::sort(further, {}, [](const Response& response) {
      return llvm::StringRef(response.run.diagnostics).count("rror");
    });
    for (Response& response : further) {
      if (TRY(go_on_from(std::move(response)))) {
        return true;
      }
    }
    return false;
  }

  Status drop_needless() {
    Prescriptions& cure = m_attempt.cure;
    // The last was needed to pass.
    for (size_t i = cure.size() - 1; i > 0; --i) {
      Prescriptions fewer = cure;
      fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(i - 1));
      if (!TRY(respond_to(fewer)).run.failed()) {
        cure = std::move(fewer);
      }
    }
    return success();
  }

  const Record& m_command;
  const Clinic& m_clinic;
  Attempt m_attempt;
  Variables m_objects; // by the build's object and the options that it was compiled with
  size_t m_runs = 0;
};

} // namespace

Result<Attempt> search_for_cure(const Record& command, const Clinic& clinic) {
  Result<Attempt> attempt = CureSearch(command, clinic).run();
  clinic.rehearsals.clear();
  return attempt;
}

} // namespace flagman
