"""A program whose files say which copy of each kind of inline code they ran.

RULED is 1 in a file that has the rule, and 0 elsewhere. Each file prints a digit for each kind of
code, and then a letter for each thing that has to stay shared.
"""

from projects import rule

HEADER = """
    #include <any>
    #include <functional>
    #include <memory>
    #include <stdexcept>
    #include <typeinfo>
    #ifndef RULED
    #define RULED 0
    #endif
    #define APART __attribute__((noinline))
    APART inline int plain() { return RULED; }
    template <class T> APART int generic() { return RULED; }
    template <class T> struct Box {
      APART Box() : value(RULED) {}
      APART ~Box() { value = -1; }
      T value;
    };
    struct Base {
      virtual ~Base() = default;
      virtual int which() const = 0;
    };
    struct Open : virtual Base { APART int which() const override { return RULED; } };
    struct Sealed final : Base { APART int which() const override { return RULED; } };
    APART inline int ask(const Base* volatile base) { return base->which(); }
    inline std::function<int()> closure() { return [] { return RULED; }; }

    APART inline int& counter() { static int count; return count; }
    inline thread_local int per_thread = counter() * 0 + 7;
    struct Oops : std::runtime_error { Oops() : runtime_error("oops") {} };
    template <class T> void tag() {}
    APART inline int listed() { return RULED; }
    inline int (*table[])() = {listed};

    // These have one copy, in ruled.cpp.
    template <class T> struct Solver { int run(); int step(); };
    template <class T> int outer(int);
    template <class T> int inner(int);
    template <class T> int by_luck();
    struct Keyed : Base { ~Keyed() override; int which() const override { return RULED; } };

    struct Made {
      const Base *open, *sealed;
      std::any any;
      void (*tag)();
      int* per_thread;
    };
    #define REPORT(name) \\
      __builtin_printf(name " %d%d%d%d%d\\n", plain(), generic<int>(), Box<int>().value, \\
                       ask(std::make_shared<Open>().get()), closure()())
"""

RULED_SOURCE = """
    #include "code.hpp"
    #include "solver.hpp"
    template struct Solver<double>;
    template int outer<int>(int);
    template int inner<int>(int);
    template <class T> APART int by_luck() { return RULED; }
    int (*volatile lucky)() = by_luck<int>;
    Keyed::~Keyed() = default;
    Made ruled() {
      REPORT("ruled");
      ++counter();
      table[0]();
      return {new Open, new Sealed, Box<long>(), tag<int>, &per_thread};
    }
    void raise_oops() { throw Oops(); }
"""

SOLVER = """
    template <class T> APART int Solver<T>::step() { return RULED; }
    template <class T> int Solver<T>::run() { return step(); }
    template <class T> APART int inner(int n) { return n > 0 ? outer<T>(n - 1) : RULED; }
    template <class T> APART int outer(int n) { return inner<T>(n); }
"""

MAIN = """
    #include "code.hpp"
    Made ruled();
    void raise_oops();
    int main() {
      REPORT("main");
      ++counter();
      const Made made = ruled();
      __builtin_printf("shared data %d%d\\n", ask(std::make_shared<Sealed>().get()), table[0]());
      __builtin_printf("only copy %d%d%d%d%d\\n", Solver<double>().run(), Solver<double>().step(),
                       inner<int>(1), by_luck<int>(), ask(std::make_unique<Keyed>().get()));
      const auto check = [](const char* what, bool holds) {
        if (!holds) __builtin_printf("not shared: %s\\n", what);
      };
      check("static local", counter() == 2);
      check("thread_local", made.per_thread == &per_thread && per_thread == 7);
      check("typeid", typeid(*made.open) == typeid(Open));
      check("cast", dynamic_cast<const Open*>(made.open) && dynamic_cast<const Sealed*>(made.sealed));
      check("any", std::any_cast<Box<long>>(&made.any));
    #ifndef INSTRUMENTED
      check("tag", made.tag == tag<int>);
    #endif
      try { raise_oops(); } catch (const Oops&) { __builtin_printf("caught\\n"); }
      delete made.open;
      delete made.sealed;
    }
"""

EXPECTED = "main 00000\nruled 11111\nshared data 00\nonly copy 11111\ncaught\n"
RULE = rule("ruled", 'define = ["RULED=1"]', source="ruled.cpp")


def write_program(box):
    box.write("code.hpp", HEADER)
    box.write("solver.hpp", SOLVER)
    box.write("ruled.cpp", RULED_SOURCE)
    box.write("main.cpp", MAIN)
    box.rules(RULE)


def check_all_links(box, compiler, options, link_options=(), linkers=("bfd", "gold", "lld")):
    """Compiles the program, and links it in both orders, directly and through libraries."""
    write_program(box)
    is_nvcc = str(compiler).endswith("nvcc")
    host = ["-forward-unknown-to-host-compiler", "-x", "cu"] if is_nvcc else []
    for name in ("ruled", "main"):
        box.flagman(compiler, "-std=c++17", "-fPIC", *host, *options, "-c", f"{name}.cpp")
    box.run("ar", "rcs", "libboth.a", "ruled.o", "main.o")
    link = [compiler, *host[:1], *link_options]
    for linker in linkers:
        chosen = f"-fuse-ld={linker}"
        box.run(*link, chosen, "-shared", "ruled.o", "-o", "libruled.so")
        for inputs in ("ruled.o main.o", "main.o ruled.o", "libboth.a", "main.o ./libruled.so"):
            box.run(*link, chosen, *inputs.split(), "-o", "app")
            assert box.run("./app").stdout == EXPECTED, (linker, inputs)
