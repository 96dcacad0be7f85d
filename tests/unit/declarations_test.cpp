// What isolation reads from a translation unit, and which symbols it then offers to other files.
#include "catch.hpp"
#include "running/isolation/offers.hpp"

using namespace flagman;

namespace {

Declarations declarations_in(std::string_view text) {
  Declarations found;
  found.read(text);
  return found;
}

std::string paths_of(const std::string& mangled) {
  Words paths;
  for (const Scope& scope : scopes_of(mangled)) {
    paths.push_back(scope.name + (scope.has_arguments ? "<>" : ""));
  }
  return join(paths, " ");
}

} // namespace

TEST_CASE("explicit instantiations are told from other uses of the word template") {
  const Declarations found = declarations_in(R"(
    extern template class Elsewhere<int>;
    template <template <class> class C, bool B = (1 > 2)> struct Holder { template <class> void f(); };
    void use() { a.template get<0>(); T::template make<int>(); const char* s = "template class S<int>;"; }
    typename T::template Rebind<int> x;
    namespace outer::inner {
    template class __attribute__((visibility("default"))) Matrix<std::pair<int, int>, (3 > 2)>;
    template struct ns::Matrix<float, 1>;
    template
# 7 "a.cpp"
    std::vector<int> ns::Solver<double>::solve<3>(int);
    }
    extern "C++" { template bool operator< <int>(A<int>, A<int>); }
    template [[nodiscard]] decltype(1 < 2) check(int);
    template int (Limits<int>::max)();
    template int (*pick<int>())(int);
    template const int limit<int>;)");
  CHECK(found.instantiations ==
        std::multiset<Instantiation>{{true, "Matrix", "", "Matrix<std::pair<int,int>,(3>2)>"},
                                     {true, "Matrix", "ns", "ns::Matrix<float,1>"},
                                     {false, "solve", "Solver", "ns::Solver<double>::solve<3>"},
                                     {false, "operator<", "", ""},
                                     {false, "check", "", "check"},
                                     {false, "max", "Limits", "Limits<int>::max"},
                                     {false, "pick", "", "pick<int>"}});
  CHECK_FALSE(found.offers_all);
  CHECK(declarations_in("export module sizes;").offers_all);
}

TEST_CASE("a source's own definitions count only if a header declares them") {
  const Declarations found = declarations_in(R"(
# 1 "a.hpp" 1
    template <class T> T known(T);
    template <class T> struct Pair { void swap(); };
    template <class T> void in_header() { unknown<T>(); unknown(); }
    inline bool operator!=(A, A) { return true; }
# 2 "a.cpp" 2
    namespace ns { template <class T> T known(T x) { return x; } }
    template <class T> void Pair<T>::swap() {}
    template <class T> void unknown() {}
    template <> inline int known<int>(int) { return 0; }
    inline void in_header(int) {}
    inline bool operator!=(Local, Local) { return true; }
    struct Local { inline void swap() {} };)");
  CHECK(found.defined_in_source == Declarations::Names{"Pair::swap", "ns::known"});
}

TEST_CASE("final classes are found") {
  const Declarations found = declarations_in(R"(
    struct A final : Base {};
    template <class T> class alignas(8) B<T*> final {};
    struct C : Base { ~C() noexcept final; };
    struct D : Base { void f() final; ~D(); int final; };)");
  CHECK(found.final_classes == Declarations::Names{"A", "B", "C"});
}

TEST_CASE("a symbol's name is taken apart") {
  CHECK(paths_of("_ZN2ns6SolverIdE3runEv") == "ns Solver<> run");
  CHECK(paths_of("_ZN2ns6SolverIdED2Ev") == "ns Solver<> Solver");
  CHECK(paths_of("_ZN2ns6SolverIdEltERKS1_") == "ns Solver<> operator<");
  CHECK(paths_of("_Z5outerISt6vectorIiSaIiEEEii") == "outer<>");
  CHECK(paths_of("_ZTVN2ns6SolverIdEE") == "ns Solver<>");
  CHECK(paths_of("_ZThn8_N1B1fEv") == "B f");
  CHECK(paths_of("main").empty());
}

TEST_CASE("an instance is offered unless the explicit ones are all accounted for") {
  const auto offered = [](const char* source, bool is_run_used) {
    std::vector<Candidate> candidates = {{"_ZN6SolverIdE3runEv", is_run_used},
                                         {"_ZN6SolverIdE4stepEv", true},
                                         {"_ZN6SolverIfE4stepEv", true},
                                         {"_ZN6SolverIdE4scanIiEEvv", true},
                                         {"_ZNSt6vectorI6SolverIdESaIS1_EE5clearEv", true}};
    find_offers(candidates, declarations_in(source));
    std::string marks;
    for (const Candidate& candidate : candidates) {
      marks += candidate.is_offered ? 'o' : '-';
    }
    return marks;
  };
  CHECK(offered("", true) == "-----");
  CHECK(offered("", false) == "-----");
  CHECK(offered("template void Solver<double>::scan<int>();", false) == "---o-");
  CHECK(offered("template Alias::Alias();", false) == "o----");
  CHECK(offered("template class Solver<Real>;", false) == "oo---");
  CHECK(offered("template class Solver<Real>;", true) == "ooo--");
  CHECK(offered("template class Solver<Real>; template class Solver<Half>;", false) == "ooo--");
  CHECK(offered("template class Solver<double>;", true) == "oo---");
  CHECK(offered("template class Solver<Half>; template void Solver<Real>::run();", false) ==
        "ooo--");
  CHECK(offered("template void clear(int);", true) == "-----");
  CHECK(offered("template void std::vector<S>::clear();", true) == "----o");
  CHECK(offered("template void Solver<double>::scan<int>();", true) == "---o-");
}
