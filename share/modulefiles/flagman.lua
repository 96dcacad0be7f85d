-- module use PREFIX/share/modulefiles && module load flagman
whatis("A compiler launcher for GPU and MPI builds")
help([[
flagman applies per-machine flag rules, rewrites commands for nvcc, and audits builds.
`flagman why` names the cause of a failure, and `flagman bisect` finds the rule that cures one.
Start with `flagman doctor`, or configure with: cmake -C $FLAGMAN_ROOT/share/flagman/flagman.cmake
]])

-- The install may have been moved, so it is found from this file. A site that copies the file into
-- its own tree sets the root here instead.
local root = myFileName():match("^(.*)/share/modulefiles/")
if not root then
  LmodError("set `root` in " .. myFileName() .. " to the directory where flagman is installed")
end

setenv("FLAGMAN_ROOT", root)
prepend_path("PATH", pathJoin(root, "bin"))
