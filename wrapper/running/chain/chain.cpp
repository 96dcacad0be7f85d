#include "running/chain/chain.hpp"

#include "running/chain/hidden_inputs.hpp"
#include "running/nodes/scheduler.hpp"
#include "support/paths.hpp"
#include "support/workplace.hpp"

#include <algorithm>

namespace flagman {
namespace {

bool is_distributor(std::string_view program) {
  return listed("distcc icecc", file_name(program));
}

// Empty when there is none.
std::string cache_of(const Job& job) {
  for (const std::string& word : job.chain.words) {
    if (is_cache_or_distributor(word) && !is_distributor(word)) {
      return word;
    }
  }
  return "";
}

void bypass(Job& job, const std::string& program, std::string_view reason, Words& notes) {
  std::erase(job.chain.words, program);
  job.chain.bypassed.push_back(program);
  notes.push_back(formatted("{} is bypassed: {}", program, reason));
}

// What the chain's programs find in their environment, beyond flagman's own.
VariableEdits environment_of(const Job& job) {
  VariableEdits environment = job.chain.environment;
  environment.insert(job.environment.begin(), job.environment.end());
  return environment;
}

void turn(Job& job, const std::string& setting, bool on) {
  job.chain.environment[(on ? "CCACHE_" : "CCACHE_NO") + setting] = "1";
  job.chain.environment[(on ? "CCACHE_NO" : "CCACHE_") + setting] = std::nullopt;
}

Status add_key(Job& job, const std::string& key, const std::string& variable_name,
               const std::string& own_files, Workspace& workspace) {
  if (!key.empty()) {
    const std::string path = join_path(TRY(workspace.new_directory()), "cache_key");
    TRY_STATUS(write_file(path, key));
    job.chain.environment[variable_name] = own_files.empty() ? path : own_files + ":" + path;
  }
  return success();
}

Status set_up_sccache(Job& job, Workspace& workspace) {
  std::string key = hidden_inputs(job, workspace.facts);
  if (has_hidden_passes(job)) {
    key += TRY(digest_passes(job, workspace));
  }
  const std::string name = "SCCACHE_EXTRAFILES";
  VariableEdits environment = environment_of(job);
  environment.emplace(name, variable(name));
  return add_key(job, key, name, environment[name].value_or(""), workspace);
}

// ccache takes its next word for the compiler, and runs a distributor through its prefix.
void set_prefix(Job& job, const CcacheSettings& settings, LiveFacts& facts) {
  Words prefix = split(settings.value("prefix_command"), " ");
  const size_t configured = prefix.size();
  std::erase_if(prefix, [&](const std::string& word) {
    return is_distributor(word) && !objection_to(file_name(word), job, facts).empty();
  });
  if (std::ranges::none_of(prefix, is_distributor)) {
    prefix.insert(prefix.end(), std::ranges::find_if(job.chain.words, is_distributor),
                  job.chain.words.end());
  }
  if (prefix.size() != configured) {
    job.chain.environment["CCACHE_PREFIX"] = join(prefix, " ");
  }
}

Status set_up_ccache(Job& job, Workspace& workspace) {
  // Depend mode goes by the dependency file alone. That leaves out the system's headers under -MMD,
  // and Clang's has only those of the host's pass.
  const auto is_partial = [](const std::string& word) { return contains(word, "-MMD"); };
  const bool lists_all_headers = !job.dependency_file.empty() && job.language != Language::hip &&
                                 std::ranges::none_of(job.words, is_partial);
  if (job.language == Language::hip || has_hidden_passes(job) || !job.chain.scheduler.empty()) {
    turn(job, "CPP2", true); // the text from -E cannot stand for the source, or is not on that node
  }
  const CcacheSettings settings = TRY(ccache_settings(job, workspace.facts));
  const std::string& compiler = job.words.front();
  if (const std::string other = settings.program_for(compiler);
      other != compiler &&
      workspace.facts.identity(other).digest() != workspace.facts.identity(compiler).digest()) {
    return fail("its settings would run {} in place of {}", other, compiler);
  }
  const bool uses_depend_mode = lists_all_headers && settings.is_turned_on("depend_mode") &&
                                settings.value("direct_mode") == "true";
  if (!uses_depend_mode) {
    turn(job, "DEPEND", false);
  }
  // Without preprocessing, ccache misses a new header that hides another, or that __has_include
  // now finds. Whoever has asked for that speed has accepted this.
  std::string key = hidden_inputs(job, workspace.facts);
  if (!uses_depend_mode && has_hidden_passes(job)) {
    key += TRY(digest_passes(job, workspace));
  } else if (!uses_depend_mode && !settings.is_turned_on("direct_mode")) {
    turn(job, "DIRECT", false);
  }
  if (key.empty() && std::ranges::none_of(job.chain.words, is_distributor)) {
    return success();
  }
  const Words& words = job.chain.words;
  const auto is_setting = [](const std::string& word) { return contains(word, "="); };
  if (std::any_of(std::ranges::find(words, cache_of(job)), words.end(), is_setting)) {
    return fail("the settings on its command line would outrank flagman's");
  }
  set_prefix(job, settings, workspace.facts);
  return add_key(job, key, "CCACHE_EXTRAFILES", settings.value("extra_files_to_hash"), workspace);
}

} // namespace

Words merge_chains(Words in_front, const Words& configured) {
  for (const std::string& word : configured) {
    if (!(is_cache_or_distributor(word) || listed("srun flux", word)) ||
        std::ranges::count(in_front, file_name(word), file_name) == 0) {
      in_front.push_back(word);
    }
  }
  return in_front;
}

void choose_chain(Job& job, const Words& chain, Workspace& workspace, Words& notes) {
  if (!chain.empty() && workspace.facts.underlying(job.words.front()).through_flagman) {
    Nesting nesting = workspace.settings.nesting;
    nesting.chain = chain; // the flagman further down runs it
    job.chain.environment = nesting.variables();
    return;
  }
  Words in_front = chain;
  if (Words scheduler = take_scheduler(in_front); job.makes_one_object) {
    job.chain.scheduler = std::move(scheduler);
  }
  for (const std::string& word : in_front) {
    if (any_glob_matches("CCACHE_*=* SCCACHE_*=*", word)) {
      // After `env`, it would undo what flagman adds to the variable.
      const auto [name, value] = llvm::StringRef(word).split('=');
      job.chain.environment[name.str()] = value.str();
    } else if (!is_cache_or_distributor(word)) {
      job.chain.words.push_back(word);
    } else if (job.makes_one_object) {
      const std::string cache = cache_of(job);
      const bool fits = cache.empty() || (file_name(cache) == "ccache" && is_distributor(word));
      const std::string_view reason = fits ? objection_to(file_name(word), job, workspace.facts)
                                           : "another cache is already in front";
      if (reason.empty()) {
        job.chain.words.push_back(word);
      } else if (word != cache) {
        bypass(job, word, reason, notes);
      }
    }
  }
}

void set_up_cache(Job& job, Workspace& workspace, Words& notes) {
  const std::string cache = cache_of(job);
  if (!listed("ccache sccache", file_name(cache)) || workspace.facts.locate(cache).empty()) {
    return;
  }
  const auto set_up = file_name(cache) == "ccache" ? set_up_ccache : set_up_sccache;
  if (Status trouble = set_up(job, workspace)) {
    bypass(job, cache, take_failure(std::move(trouble)).message, notes);
  }
}

Status put_chain_in_front(Process& process, const Job& job, LiveFacts& facts) {
  for (const auto& [name, value] : job.chain.environment) {
    process.environment[name] = value;
  }
  Words words = job.chain.words;
  if (words.empty()) {
    return success();
  }
  const auto ccache = std::ranges::find(words, "ccache", file_name);
  words.erase(std::find_if(ccache, words.end(), is_distributor), words.end()); // see set_prefix()
  process.path = facts.locate(words.front());
  if (process.path.empty()) {
    return program_not_found("the chained program", words.front());
  }
  process.words.insert(process.words.begin(), words.begin(), words.end());
  return success();
}

Result<CcacheSettings> CcacheSettings::ask(const std::string& path,
                                           const VariableEdits& environment) {
  // A launch needs them to find its compiler, and again to set the cache up.
  static std::map<std::pair<std::string, VariableEdits>, std::optional<std::string>> s_listings;
  const auto [entry, is_new] = s_listings.try_emplace({path, environment});
  std::optional<std::string>& listing = entry->second;
  if (is_new) {
    listing = flagman::ask({.path = path, .words = {"ccache", "-p"}, .environment = environment});
  }
  if (!listing) {
    return fail("`ccache -p` does not show its settings");
  }
  return CcacheSettings{*listing};
}

std::string CcacheSettings::value(std::string_view key) const {
  return std::string(first_line(llvm::StringRef(listing).split(formatted(") {} = ", key)).second));
}

bool CcacheSettings::is_turned_on(std::string_view key) const {
  return value(key) == "true" && !contains(listing, formatted("(default) {} = ", key));
}

std::string CcacheSettings::program_for(const std::string& compiler) const {
  const std::string name = value("compiler").empty() ? compiler : value("compiler");
  return value("path").empty() ? name : find_program(name, value("path"), true).value_or(name);
}

std::string compiler_behind(const Words& chain, const std::string& compiler, LiveFacts& facts) {
  const auto ccache = std::ranges::find(chain, "ccache", file_name);
  if (ccache == chain.end()) {
    return compiler;
  }
  VariableEdits environment;
  for (const auto& [name, value] : variables_in(chain)) {
    if (name.starts_with("CCACHE_")) {
      environment[name] = value;
    } else if (listed("compiler path", name)) {
      environment["CCACHE_" + llvm::StringRef(name).upper()] = value;
    }
  }
  return optional_of(CcacheSettings::ask(facts.locate(*ccache), environment))
      .value_or(CcacheSettings{})
      .program_for(compiler);
}

Result<CcacheSettings> ccache_settings(const Job& job, LiveFacts& facts) {
  return CcacheSettings::ask(facts.locate(cache_of(job)), environment_of(job));
}

} // namespace flagman
