# Runs one action as a job. Its directory is the proof that it has begun, so no later operator starts it a second time.
#
# Takes a mode, the job's name, its seconds and its command. Prints `absent`, `stale`, `late`, `running`, `lost` or an
# exit code, and after that the end of the job's output.

mode=$1
[ -d "$jobs" ] || jobs=${TMPDIR:-/tmp}
dir=$jobs/$2
shift 2

# A process's number and starting time. After a restart of the container, the number alone would be someone else's.
identify() {
  read -r stat 2>/dev/null <"/proc/$1/stat" || return
  set -- "$1" ${stat##*) }
  [ "$2" != Z ] && echo "$1 ${21}"
}

is_alive() {
  read -r owner 2>/dev/null <"$dir/owner" && [ "$(identify "${owner% *}")" = "$owner" ]
}

claim() {
  mkdir -m 700 "$dir" || exit
  job_file=$dir/job
}

launch() {
  claim
  # The job holds none of this shell's streams, so it outlives the connection.
  (
    trap '' HUP
    limited "$@" >"$dir/output" 2>&1
    echo $? >"$dir/code"
  ) </dev/null >/dev/null 2>&1 &
  identify $! >"$dir/owner"
}

# A failure is reported once, so that the job can be tried again. A detached job's success stays for whoever asks next.
report() {
  if is_alive; then
    echo running
  elif [ ! -d "$dir" ]; then
    echo absent
  else
    read -r code 2>/dev/null <"$dir/code" || code=lost
    echo "$code"
    [ "$code" = 0 ] || tail -n 40 "$dir/output"
    if [ "$code" != 0 ] || [ "$mode" = run ]; then rm -rf "$dir"; else rm -f "$dir/output"; fi
  fi
}

if [ "$mode" = run ] || [ "$mode" = stream ]; then is_alive || rm -rf "$dir"; fi
case $mode in
run | start)
  if [ ! -d "$dir" ]; then
    [ "$1" -ge 0 ] || { echo late && exit; }
    has_files 2>/dev/null || { echo stale && exit; }
    launch "$@"
    [ "$mode" = start ] || wait
  fi
  report
  ;;
stream)
  claim
  identify $$ >"$dir/owner"
  limited "$@"
  code=$?
  # Kubernetes can hang on input that nobody reads.
  [ "$code" != 0 ] || cat >/dev/null
  exit "$code"
  ;;
cancel) if is_alive && read -r job <"$dir/job"; then end "$job"; fi ;;
peek) if [ -d "$dir" ]; then echo running; else echo absent; fi ;;
esac
