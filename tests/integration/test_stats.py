"""stats says where a build's time went, and what each switch would save."""

from harness import need


def test_targets_and_savings_of_a_build_that_sends_plain_files_through_nvcc(box):
    need("nvcc")
    box.start_recording()
    box.write("include/kernels.hpp", "__global__ void kernel() {}\n")
    sources = {"gpu": '#include "kernels.hpp"\n', "plain": "int plain;\n"}
    for name, text in sources.items():
        box.write(f"{name}.cpp", text)
        (box.path / f"CMakeFiles/{name}.dir").mkdir(parents=True)
        output = f"CMakeFiles/{name}.dir/a.o"
        box.run(box.nvcc_wrapper, "-Iinclude", "-c", f"{name}.cpp", "-o", output)
    gpu, plain = box.records()

    stats = box.json("stats", env={"FLAGMAN_CORES": 4, "FLAGMAN_MEMORY": "1M"})
    assert abs(stats["elapsed_seconds"] - gpu["wall_seconds"] - plain["wall_seconds"]) < 0.001
    assert stats["most_at_a_time"] == 1 and stats["tail"] == []
    times = {target["name"]: target["cpu_seconds"] for target in stats["targets"]}
    assert times == {"gpu": gpu["cpu_seconds"], "plain": plain["cpu_seconds"]}
    savings = stats["savings"]
    assert savings["overlap"]["files"] == 2
    assert 0 < savings["overlap"]["elapsed_seconds"] < stats["elapsed_seconds"] / 2
    assert savings["host_only"]["files"] == 1
    assert 0 < savings["host_only"]["cpu_seconds"] < plain["cpu_seconds"]
    assert savings["memory"]["jobs_without_budget"] == 1
    shown = box.flagman("stats").stdout
    assert "gpu (1 command)" in shown and "over 1 file with no sign of device code" in shown
