#!/bin/sh
# rights.sh CASE...: records as an ordinary user, and prints each output after a line "== TITLE".
# A case is YAMA,PARANOID, `perfmon` or `libprofiler`. Yama cannot leave level 3, so that comes last.
# It sets the kernel's settings, so it runs only in a guest, with the tests' programs beside dwell.
: "${DWELL_EMULATED_GUEST:?this is only for a guest}"
PATH=$DWELL_BUILD:$PATH
user="setpriv --reuid=65534 --regid=65534 --clear-groups"

set_levels() {
    echo "$1" >/proc/sys/kernel/yama/ptrace_scope
    echo "$2" >/proc/sys/kernel/perf_event_paranoid
}

record() {
    echo "== $1"
    shift
    rm -f profile.dwell
    $user dwell record "$@" && dwell report --view waits && dwell export --format folded profile.dwell
    echo "status $?"
}

for case; do
    case $case in
    perfmon)
        set_levels 0 3
        echo "== $case"
        $user --inh-caps=+perfmon --ambient-caps=+perfmon dwell doctor --format json
        ;;
    libprofiler)
        set_levels 1 2
        echo "== $case"
        $user env LD_PRELOAD="$DWELL_BUILD/libprofiler.so.0" CPUPROFILE=cpu.prof CPUPROFILE_SOURCE=perf \
            bash -c 'unset LD_PRELOAD CPUPROFILE; turns 1; for ((i = 0; i < 5000; i++)); do :; done'
        dwell export --format folded cpu.prof.dwell
        ;;
    *)
        set_levels "${case%,*}" "${case#*,}"
        echo "== $case doctor"
        $user dwell doctor --format json
        record "$case launched" -- turns 3
        $user turns 9999 &
        record "$case attached" -p $! --duration 2
        kill $!
        ;;
    esac
done
echo "== end"
