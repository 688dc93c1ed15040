# What the benchmarks share: their options, a scratch folder and a timed run.
root=$(dirname "$(dirname "$(realpath "$0")")")
mdrun=$(realpath "${MDRUN:-$root/build/bin/mdrun}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prepare_only=false inputs=$work suite=$root/../shared/bench
while getopts i:s:n flag; do
    case $flag in
    i) inputs=$(realpath -m "$OPTARG") ;;
    s) suite=$(realpath "$OPTARG") ;;
    n) prepare_only=true ;;
    *) exit 2 ;;
    esac
done
shift $((OPTIND - 1))
mkdir -p "$inputs"
gpu=$("$mdrun" -version | sed -n 's/^GPU: //p')
mapfile -t cores < <(python3 -c 'import os; print(*sorted(os.sched_getaffinity(0)), sep="\n")')

# speed CORES SECONDS COMMAND...: a run whose second half is timed.
speed() {
    local list=$1 hours
    hours=$(awk "BEGIN { print $2 / 3600 }")
    shift 2
    rm -f "$work"/run.*
    taskset -c "$list" "$@" -deffnm "$work/run" -nsteps -1 -maxh "$hours" -resethway -noconfout \
        >"$work/said" 2>&1 || { cat "$work/said" >&2 && return 1; }
    awk '/^Performance:/ { print $2 }' "$work/run.log"
}

describe_machine() {
    echo "GPU: $gpu"
    echo "CPU: $(sed -n 's/^model name\s*: //p' /proc/cpuinfo | head -1)"
}
