#include "running/shortcuts/early_host.hpp"

#include "planning/nvcc/step_variants.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

using Kind = NvccStep::Kind;

// With fewer, the second cicc and the host compiler would take cores that ptxas puts to better use.
constexpr size_t k_cores_for_quick_stub = 4;

} // namespace

EarlyHostCompile::EarlyHostCompile(StepTasks& graph, bool may_be_long)
    : m_graph(graph), m_may_be_long(may_be_long), m_directory(graph.nvcc.directory + "/early"),
      // The directory's name goes into a string within a string.
      m_is_possible(can_stop_at_assembly(graph.steps) && !contains_any(m_directory, "\"\\\n?")),
      m_quick_stub(graph.new_guess("quick")), m_empty_frame(graph.new_guess("numbers.s")),
      m_assembly(graph.new_guess("host.s")),
      m_cicc_due(std::ranges::count(graph.steps.list, Kind::device_front_end, &NvccStep::kind)),
      m_ptxas_due(std::ranges::count(graph.steps.list, Kind::assemble, &NvccStep::kind)) {}

std::string EarlyHostCompile::beside_source(std::string_view path) const {
  return join_path(m_directory, file_name(path));
}

void EarlyHostCompile::add_quick_stub(const NvccStep& cicc, size_t preprocess) {
  m_stub_step = &cicc;
  const auto begin = [this, &cicc]() -> Result<TaskWork> {
    if (!m_is_possible || !m_may_be_long || m_cicc_due == 0 ||
        !m_graph.cores.has_room_for(k_cores_for_quick_stub)) {
      return Outcome{};
    }
    TRY_STATUS(create_directories(m_quick_stub.path));
    return m_graph.start(m_quick_stub, line_for_stub_alone(cicc, m_quick_stub.path));
  };
  m_graph.add_guess(m_quick_stub, {preprocess}, begin, [this] { return m_cicc_due == 0; });
}

size_t EarlyHostCompile::add_empty_frame(size_t host_front_end) {
  return m_graph.add_guess(
      m_empty_frame, {host_front_end}, [this] { return begin_empty_frame(); },
      [] { return false; });
}

size_t EarlyHostCompile::add_assembly(size_t empty_frame) {
  return m_graph.add_guess(
      m_assembly, {empty_frame}, [this] { return begin_assembly(); },
      [this] { return is_stub_wrong(); });
}

void EarlyHostCompile::note_end(const NvccStep& step) {
  m_cicc_due -= step.kind == Kind::device_front_end ? 1 : 0;
  m_ptxas_due -= step.kind == Kind::assemble ? 1 : 0;
  if (&step == m_stub_step) {
    m_real_stub = read_file_or_empty(stub_path(step));
  }
}

Result<TaskWork> EarlyHostCompile::begin_empty_frame() {
  if (!m_is_possible || m_stub_step == nullptr) {
    return Outcome{};
  }
  const NvccSteps& steps = m_graph.steps;
  std::string stub = stub_path(*m_stub_step);
  if (m_cicc_due > 0) {
    stub = join_path(m_quick_stub.path, file_name(stub));
    if (!m_quick_stub.succeeded() || !judge_file(stub, is_large_stub)) {
      return NotYet{};
    }
  } else if (m_ptxas_due == 0 || std::ranges::none_of(steps.list, [](const NvccStep& step) {
               return step.kind == Kind::device_front_end && judge_file(step.output, is_large_ptx);
             })) {
    return Outcome{};
  }
  m_stub = replace_all(TRY(read_file(stub)), stub, stub_path(*m_stub_step)); // in its line markers
  m_is_before_cicc = m_cicc_due > 0;
  TRY_STATUS(create_directories(m_directory));
  TRY_STATUS(write_file(beside_source(stub), m_stub));
  return m_graph.start(m_empty_frame, line_without_code(*steps.find(Kind::pack), m_directory));
}

Result<TaskWork> EarlyHostCompile::begin_assembly() {
  if (!m_empty_frame.succeeded() || m_cicc_due + m_ptxas_due == 0) {
    return Outcome{};
  }
  const NvccSteps& steps = m_graph.steps;
  const std::string frame = beside_source(packed_path(*steps.find(Kind::pack)));
  m_frame = take_apart(TRY(read_file(frame)), m_empty_frame.path).frame;
  TRY_STATUS(write_file(frame, m_frame));
  const std::string& source = source_of(steps.list.back());
  TRY_STATUS(write_file(beside_source(source), TRY(read_file(source))));
  return m_graph.start(m_assembly,
                       line_to_assembly(steps.list.back(), beside_source(source), m_assembly.path));
}

Result<TaskWork> EarlyHostCompile::finish() {
  const NvccStep& step = m_graph.steps.list.back();
  if (!m_assembly.succeeded() || is_stub_wrong()) {
    return m_graph.shell_for(step.line);
  }
  const std::string packed = TRY(read_file(packed_path(*m_graph.steps.find(Kind::pack))));
  const PackedCode code = take_apart(packed, m_empty_frame.path);
  // A script around the compiler may add options that the line does not show.
  const std::string stem = with_extension(m_assembly.path, "");
  const auto is_plain = [&](std::string_view text) {
    return contains(text, formatted("\n.include \"{}\"", m_empty_frame.path)) &&
           !contains(text, stem) && !contains(text, ".gnu.lto_");
  };
  const auto is_side_file = [&](const std::string& name) {
    return name.starts_with(file_name(stem)) && name != file_name(m_assembly.path);
  };
  const std::string line = line_from_assembly(step, m_assembly.path);
  m_is_used = code.frame == m_frame && !line.empty() && judge_file(m_assembly.path, is_plain) &&
              std::ranges::none_of(list_directory(m_graph.nvcc.directory), is_side_file);
  if (!m_is_used) {
    return m_graph.shell_for(step.line);
  }
  TRY_STATUS(write_file(m_empty_frame.path, code.numbers));
  Process assembler = m_graph.shell_for(line);
  assembler.capture = Capture::held; // see add_messages()
  return assembler;
}

void EarlyHostCompile::add_messages(Outcome& outcome) const {
  if (m_is_used) {
    const Outcome compiled = m_assembly.take();
    outcome.output.insert(0, compiled.output);
    outcome.unshown.insert(0, compiled.unshown);
  }
}

std::string EarlyHostCompile::remark() const {
  return m_is_used ? formatted(", the host code was compiled while {} ran",
                               m_is_before_cicc ? "cicc" : "ptxas")
                   : "";
}

} // namespace flagman
