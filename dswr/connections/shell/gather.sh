# Emit five fields for a path: its kind, the real path of its existing prefix, its missing suffix, its symlink
# target, and the user's permissions. Only a symlink requires a fork.
stat_path() {
  cur=$1 rest= link= kind= depth=0 perms=
  while :; do
    if [ -d "$cur" ] && [ -x "$cur" ] && { [ "$cur" != "$1" ] || [ ! -h "$cur" ]; }; then
      break
    elif [ -h "$cur" ]; then
      [ -e "$cur" ] || kind=broken-symlink
      [ $((depth += 1)) -le 40 ] || break
      target=$(readlink "$cur" && echo .)
      target=${target%"$nl."}
      [ "$cur" != "$1" ] || link=$target
      case $target in /*) cur=$target ;; *) cur=${cur%/*}/$target ;; esac
    elif [ -e "$cur" ]; then
      break
    else
      rest=/${cur##*/}$rest cur=${cur%/*}
      cur=${cur:-/}
    fi
  done
  if [ -d "$cur" ] && cd -P "$cur" 2>&-; then
    real=$PWD
    if [ -n "$rest" ]; then kind=${kind:-absent}; else kind=directory; fi
  else
    cd -P "${cur%/*}/"
    real=${PWD%/}/${cur##*/}
    if [ -d "$cur" ]; then
      kind=${rest:+denied}
      kind=${kind:-directory}
    elif [ -z "$rest" ] && [ -f "$cur" ]; then
      kind=file
      [ ! -r "$cur" ] || perms=r
      [ ! -w "$cur" ] || perms=${perms}w
    fi
  fi
  emit "${kind:-other}" "$real" "$rest" "$link" "$perms"
}

# Emit the files that have no write bit, because `test -w` always succeeds for root.
list_read_only() {
  for item; do shift; set -- "$@" "${item#?}"; done
  if [ $# != 0 ] && { [ -O / ] || [ -w / ]; }; then
    find "$@" -prune ! -perm -200 ! -perm -020 ! -perm -002 -print0
  fi
  emit ''
}

# Read up to $limit bytes of each file with one `head`. $root is a random path that resolves to /, so no file
# can imitate a header.
read_small() {
  for item; do
    shift
    case $item in r*) set -- "$@" "$root${item#r}" ;; esac
  done
  [ $# = 0 ] || head -c "$limit" "$@"
  emit '' $?
}

# Each argument is a path with the prefix `r` (read) or `s` (stat).
gather_paths() {
  for item; do
    shift
    stat_path "${item#?}"
    case $kind:$perms:$item in
      file:r*:r/*) set -- "$@" "r$real" ;;
      file:*) set -- "$@" "s$real" ;;
    esac
  done
  list_read_only "$@"
  read_small "$@"
}

expand_glob() {
  for match; do
    if exists "$match"; then emit "$match"; gather_paths "s$match"; fi
  done
  emit ''
}

# Arguments: a file and its size limit. Emit its content, and the error if the content is incomplete.
read_large() {
  if [ -n "$(find "$1" -prune -size "+$2c")" ]; then
    emit '' large
  else
    { error=$(cat "$1" 2>&1 >&3); } 3>&1
    emit '' "$error"
  fi
}
