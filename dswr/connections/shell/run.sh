job=

# Run a program in the background, in its own process group, with the output of `print_stdin` as its stdin.
# This shell continues to read requests, so both `kill_job` and a disconnect can kill the program.
run_job() {
  group=$(command -v setsid) || set -m
  print_stdin | (
    log_in
    cd "$HOME"
    exec $group "$sh" -c 'sep=$1 end=$2; shift 2; (exec "$@"); echo "$sep$?$sep$end"; echo "$end" >&2' \
      sh "$sep" "$end" "$@"
  ) &
  job=$!
}

kill_job() {
  [ -z "$job" ] || kill -s KILL -- "-$job" || kill -s KILL %% || kill -s KILL "$job"
  job=
}

# bash reports a killed job when it reaps it. That report must not appear in the next program's output.
kill_and_reap() {
  set -- "$job"
  kill_job
  wait "$1"
}

# Arguments: the working directory, then the program that replaces this shell.
exec_program() {
  emit $$
  echo "$end"
  log_in
  cd "$1" || exit 127
  shift
  exec "$@"
}
