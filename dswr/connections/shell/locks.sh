# The lock protocol of local/locks.py. The controller sets $timeout and $max_age, in seconds. $locks lists the
# run locks that this shell holds.
locks= agent_locks=

# Set $start to a token that distinguishes a process from earlier ones with its id. Fail if it has exited.
get_start_time() {
  start=0
  if [ -e /proc/self/stat ]; then
    read -r line <"/proc/$1/stat" || return
    set -- ${line##*) }
    start=${20}
    [ "$1" != Z ]
  elif [ "$system" = linux ]; then
    kill -0 "$1"
  else
    set -- $(TZ=UTC ps -o stat= -o lstart= -p "$1")
    start=$2$3$4$5$6
    case $1 in '' | Z*) return 1 ;; esac
  fi
}

is_contended() {
  for other in "${1%/*}"/lock.*.*.*; do
    pid=${other##*/lock.}
    stamp=${pid#*.}
    pid=${pid%%.*} stamp=${stamp%%.*}
    case $pid in '' | *[!0-9]*) continue ;; esac
    [ "$other" != "$1" ] || continue
    if get_start_time "$pid"; then
      case $start:$stamp in "$stamp:$stamp" | 0:* | *:0) return 0 ;; esac
    fi
    rm -f "$other"
  done
  return 1
}

# Sleep for $1 seconds, or fail if $timeout has elapsed.
back_off() {
  now=$(date +%s)
  [ "$now" -le "${deadline:=$((now + timeout))}" ] && { sleep "$1" || sleep 1; }
}

lock_run() {
  get_start_time $$
  lock=$1/lock.$$.$start.0 deadline= seed=$$
  case $sep$locks in *"$sep$lock$sep"*) return ;; esac
  locks=$locks$lock$sep
  while :; do
    if ! true >"$lock"; then
      locks=${locks%"$lock$sep"}
      if exists "$1"; then return 1; else return "$CHANGED"; fi
    fi
    is_contended "$lock" || return 0
    rm -f "$lock"
    seed=$(((seed * 75 + 74) % 65537))
    back_off "0.0$((seed % 90 + 10))" || { locks=${locks%"$lock$sep"}; return "$BUSY"; }
  done
}

lock_agent() {
  case $sep$agent_locks in *"$sep$1$sep"*) return ;; esac
  deadline=
  until error=$(mkdir "$1" 2>&1); do
    case $error in *"File exists"*) ;; *) fail "$error"; return ;; esac
    back_off 0.005 || return "$BUSY"
    if mtime=$(run_stat %Y %m "$1") && [ $((now - mtime)) -gt "$max_age" ]; then
      rmdir "$1" || ! exists "$1" || return
    fi
  done
  agent_locks=$1$sep$agent_locks
}

release_locks() {
  while [ -n "$agent_locks" ]; do
    rmdir "${agent_locks%%"$sep"*}"
    agent_locks=${agent_locks#*"$sep"}
  done
  while [ -n "$locks" ]; do
    rm -f "${locks%%"$sep"*}"
    locks=${locks#*"$sep"}
  done
}
