# Runs a role probe again and again, and speaks only when the answer changes or a line of input asks for it.
#
# Takes the period, the two thresholds, the seconds for one probe, and its command. Each record ends with a NUL, and holds
# the number of lines that were read before its probe began, the exit code, and the output or the complaint.

period=$1 successes=$2 failures=$3
shift 3
asked=0 answered=0 nap='' streak=0 calm=0 latest='' settled='' told=''

trap 'asked=$((asked + 1)); [ -z "$nap" ] || kill -s KILL "$nap" 2>/dev/null' USR1
trap 'ending=1; [ -z "$nap" ] || kill -s KILL "$nap" 2>/dev/null' TERM PIPE
ending=''
{ (
  while read -r _; do kill -s USR1 $$; done
  kill $$
) <&3 >/dev/null 2>&1 & } 3<&0

while [ -z "$ending" ]; do
  serving=$asked
  result=$({
    complaint=$(limited "$@" 2>&1 >&4 </dev/null)
    printf '\036%s\036%s' $? "$complaint"
  } 4>&1)
  output=${result%%"$separator"*}
  result=${result#*"$separator"}
  code=${result%%"$separator"*}
  if [ "$code" = 0 ]; then
    answer="0 $output" record=$answer needed=$successes
  else
    answer=failed record="$code ${result#*"$separator"}" needed=$failures
  fi

  if [ "$answer" = "$latest" ]; then streak=$((streak + 1)); else latest=$answer streak=1 calm=0; fi
  [ "$streak" -lt "$needed" ] || settled=$answer settled_record=$record
  [ "$serving" = "$answered" ] || calm=0
  if [ -n "$settled" ] && [ "$serving $settled" != "$told" ]; then
    printf '%s %s\000' "$serving" "$settled_record"
    told="$serving $settled"
  fi
  answered=$serving

  # Changes come in bursts, so the pause grows only slowly to the period. A server with no role yet is about to get one.
  calm=$((calm + 1))
  pause=$((calm / 4 + 1))
  if [ "$calm" -gt 30 ] || [ "$pause" -gt "$period" ]; then pause=$period; fi
  if [ "$pause" -gt 10 ] && { [ "$code" != 0 ] || [ -z "$output" ]; }; then pause=10; fi
  sleep "$pause" >/dev/null 2>&1 &
  nap=$!
  {
    [ "$asked" = "$answered" ] && [ -z "$ending" ] || kill -s KILL "$nap"
    # A signal ends the wait before the child has been reaped.
    while kill -0 "$nap"; do wait "$nap"; done
  } 2>/dev/null
  nap=''
done
wait
