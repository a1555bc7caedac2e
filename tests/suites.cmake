# How the suites are scheduled. A suite need not be named here.

# The longest suites, longest first. They start first, so that none is left running alone.
set(longest
    analysis.causes.causes page.browser analysis.critical.critical harm.difference collect.calls.programs unwind.programs
    source.ptrace.source harm.programs harm.kill analysis.parallel.mpi import.perf unwind.shadow
    collect.calls.simulation export.formats analysis.diff.comparing collect.locks.locks
    collect.calls.patching symbols.files symbols.identity source.ptrace.cpu_time
    source.perf.cpu_time unwind.cases export.push record.job record.faults collect.calls.harmless
    collect.gperftools.library project.pages unwind.plugins page.engine)

# They mostly sleep, so two of them share a core.
set(sleepy remote.ssh cli.top cli.top_screen record.snapshots export.push record.job record.terminal record.daemon record.faults cli.shell)

# They time short waits or who wakes whom, which another suite would disturb.
set(alone analysis.critical.critical analysis.waits.servers analysis.waits.stalls
    source.perf.cpu_time source.perf.waits)

# `make test` leaves them to `make test-all`, which CI runs.
set(slow source.perf.cpus
    remote.ssh analysis.critical.critical collect.memory.programs collect.python.versions
    analysis.waits.servers page.browser harm.kill harm.programs collect.calls.programs collect.calls.simulation
    analysis.memory.commands record.snapshots cli.top
    analysis.parallel.mpi analysis.diff.comparing import.perf unwind.programs collect.resident.resident
    source.ptrace.gvisor)

# The live suites that CI runs under the sanitizers too, as it does all C suites.
set(sanitized
    analysis.causes.causes analysis.causes.corpus analysis.code.annotate cli.stat
    analysis.causes.scripts collect.jitdump.jitdump
    collect.calls.harmless collect.python.frames
    collect.calls.patching collect.locks.locks export.formats export.graphs harm.inheritance
    import.gmon import.merge import.pprof import.text page.command page.part report.printing
    source.perf.sampling source.ptrace.aside source.ptrace.source store.released)

# The suites of matrix/ are left to `make test-matrix`. CI runs these of them.
set(matrix_quick matrix.roots)

# The other suites that `make test-matrix` runs.
set(elsewhere remote.ssh source.ptrace.gvisor source.refused)
