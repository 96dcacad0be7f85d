#include "helpers.hpp"
#include "state/link_graph.hpp"

namespace flagman {

TEST_CASE("a change reaches the programs that hold it, by whatever name they link it") {
  FilesInMemory facts(Variables{{"/b/lib/libs.a", ""}});
  LinkGraph graph;
  const auto link = [&](const std::string& output, const std::string& inputs) {
    const Command command = Command::parse(split_shell_words("cc " + inputs), Dialect::gcc);
    graph.add_link(output, command, "/b", facts);
    return graph.products().back().inputs;
  };
  CHECK(link("/b/one", "one.o -Llib -ls") == Words{"/b/one.o", "libs.so", "/b/lib/libs.a"});
  link("/b/two", "-Wl,--whole-archive,lib/libs.a /installed/libd.so");
  link("/b/static", "-static -ld");
  link("/b/libd.so.1.2", "-shared d.o");
  graph.add({"/b/lib/libs.a", {"/b/s.o"}});

  using Paths = std::set<std::string>;
  CHECK(graph.made_from({"/b/s.o"}) == Paths{"/b/lib/libs.a", "/b/one", "/b/two"});
  CHECK(graph.made_from({"/b/d.o"}) == Paths{"/b/libd.so.1.2", "/b/two"});
  CHECK(graph.made_from({"/elsewhere/d.o"}).empty());
  graph.add({"/b/unseen", {std::string(k_any_input)}});
  CHECK(graph.made_from({"/b/one.o"}) == Paths{"/b/one", "/b/unseen"});
  CHECK(graph.made_from({}).empty());
}

} // namespace flagman
