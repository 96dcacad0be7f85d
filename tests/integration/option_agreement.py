"""Holds flagman's option tables against a compiler: do both take the next word for a value?"""

import json
import re


def listed_options(help_text):
    """The name of each option in a compiler's help, without its value."""
    names = re.findall(
        r"^ {0,2}(--?[A-Za-z#][\w+#.-]*(?:\[no-?\][\w-]+)?|-\[no-?\][\w-]+)", help_text, re.M
    )
    return sorted({re.sub(r"\[no-?\]", "", name) for name in names})


def taken_by_flagman(box, compiler, options, suffix):
    """Each option stands before a source in one command. The audit names the first that it sees."""
    entries = [
        {
            "directory": str(box.path),
            "file": f"second{i}{suffix}",
            "arguments": [compiler, option, f"first{i}{suffix}", "-c", f"second{i}{suffix}"],
        }
        for i, option in enumerate(options)
    ]
    box.write("probes.json", json.dumps(entries))
    box.rules(
        """
        [[hazard]]
        id = "seen"
        severity = "note"
        why = "w"
        fix = "f"
        when = { source = "**/first*" }
        """
    )
    seen = {place["file"] for place in box.audit("probes.json")["seen"]["locations"]}
    return {
        option for i, option in enumerate(options) if f"{box.path}/first{i}{suffix}" not in seen
    }


def taken_by_gcc(box, options):
    """It stops at an option that it lacks, so each is tried alone."""
    script = """
        lacks_value() { [[ $(gcc -### "$@" 2>&1) == *error:*missing* ]]; }
        for option; do if lacks_value "$option" && ! lacks_value "$option" 1; then echo "$option"; fi; done
    """
    return set(box.run("bash", "-c", script, "bash", *options).stdout.split())


def taken_by_compiler(box, command, options, suffix=".c"):
    """Each option stands before an absent file, which the compiler misses unless it is a value.

    Starting a compiler is slow, so options go in batches. One that stops it early, as --help does,
    is found by halving the batch, and takes no value unless it asks for one.
    """
    # The directory is absent too, or an option that names an output would create its file.
    words = [
        word for i, option in enumerate(options) for word in (option, f"none/absent{i}{suffix}")
    ]
    said = box.run(*command, *words, f"none/last{suffix}", status=None).stderr
    missed = re.findall(r"(?:no such file or directory|File not found): +'none/(\w+)\.", said)
    if "last" in missed:
        return {option for i, option in enumerate(options) if f"absent{i}" not in missed}
    if len(options) == 1:
        said = box.run(*command, options[0], status=None).stderr
        return set(options) if re.search("is missing|argument required", said) else set()
    halves = options[: len(options) // 2], options[len(options) // 2 :]
    return {option for half in halves for option in taken_by_compiler(box, command, half, suffix)}


def check_agreement(box, compiler, options, by_compiler, suffix=".c"):
    by_flagman = taken_by_flagman(box, compiler, options, suffix)
    print(f"{compiler}: {len(options)} options, of which {len(by_compiler)} take the next word")
    assert by_flagman == by_compiler, (
        f"only for flagman: {sorted(by_flagman - by_compiler)}\n"
        f"only for the compiler: {sorted(by_compiler - by_flagman)}"
    )
