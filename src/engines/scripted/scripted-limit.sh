# Runs an action's command within its time. Needs a POSIX shell and `sleep`, and uses `setsid` where the image has it.
#
# Every child is waited for. An orphan would pass to the container's first process, which is a database: it may never
# reap it, or take its death for the crash of a worker.

# Ends a command, and with setsid, everything that it has started.
end() {
  kill -s KILL -- "-$1" || kill -s KILL "$1"
} 2>/dev/null

# Takes the seconds, or 0 for no limit, and the command. `prepare` sets its variables. Returns 124 if time ran out.
limited() {
  limit=$1
  shift
  { (
    cd / && prepare
    if command -v setsid >/dev/null; then exec setsid "$@"; else exec "$@"; fi
  ) <&3 3<&- 4>&- & } 3<&0
  job=$!
  [ -z "${job_file-}" ] || echo "$job" >"$job_file"
  if [ "$limit" = 0 ]; then
    wait "$job" 2>/dev/null
    return
  fi
  (
    trap 'kill -s KILL $!; wait; exit 1' USR2
    sleep "$limit" &
    wait $!
    trap '' USR2
    end "$job"
    exit 0
  ) >/dev/null 2>&1 4>&- &
  watchdog=$!
  {
    wait "$job"
    code=$?
    kill -s USR2 "$watchdog"
    wait "$watchdog" && code=124
  } 2>/dev/null
  return "$code"
}
