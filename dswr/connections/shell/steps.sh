# The implementation of the steps. A failing step prints its error last, or returns $CHANGED or $BUSY.
trap '' XFSZ
digest=
fail() { printf '%s\n' "$1"; return 1; }

# Arguments: the stat format for GNU and BusyBox, the format for BSD, then paths.
run_stat() {
  case $system in
    darwin | *bsd | dragonfly) shift; stat -L -f "$@" ;;
    *) format=$1; shift 2; stat -L -c "$format" "$@" ;;
  esac
}
get_stats() { run_stat %a:%h:%u:%g %Mp%Lp:%l:%u:%g "$@"; }
has_acl() { case $(ls -dn "$@") in *[-rwxsStT]+\ *) ;; *) return 1 ;; esac; }

# Inspect the paths of many steps with two processes. Set $stats to one word per path, which equals $no_stat
# unless the path is a file. Set $acl if a file or its nearest directory has an ACL, because an ACL changes
# the meaning of mode bits and can override the umask.
prefetch_stats() {
  stats= no_stat= acl=
  stat_files "$@"
  for item; do
    shift
    [ ! -f "$item" ] || set -- "$@" "$item"
    item=${item%/*}
    until [ -d "$item/" ]; do item=${item%/*}; done
    set -- "$@" "$item/"
  done
  ! has_acl "$@" || acl=1
}
stat_files() {
  has_file=
  for item; do
    shift
    if [ -f "$item" ]; then has_file=1; else item=/; fi
    set -- "$@" "$item"
  done
  [ -z "$has_file" ] || stats=$(get_stats / "$@") || stats=
  no_stat=${stats%%"$nl"*} stats=${stats#*"$nl"}
}

# Arguments: a file and its word from $stats. Set $mode, $links and $owner.
parse_stat() {
  stat=$2
  case $stat in '' | "$no_stat") stat=$(get_stats "$1") || return ;; esac
  mode=${stat%%:*} links=${stat#*:} owner=${stat#*:*:}
  mode=${mode#0} links=${links%%:*}
}
is_owned() { [ -O "$1" ] && [ -G "$1" ]; }

# Give a path the owner of its directory, if root created it in another user's directory.
inherit_owner() {
  [ -O "${1%/*}/" ] || [ "$(id -u)" != 0 ] || chown -h "$(run_stat %u:%g %u:%g "${1%/*}/")" "$1"
}

assert_hash() {
  [ -f "$1" ] && [ ! -h "$1" ] || return "$CHANGED"
  if [ -z "$digest" ]; then
    for digest in sha256sum sha256 'shasum -a 256'; do ! command -v $digest || break; done
  fi
  sum=$($digest <"$1") || return
  [ "${sum%% *}" = "$2" ] || return "$CHANGED"
}
assert_absent() { ! exists "$1" || return "$CHANGED"; }

# Arguments: the path, then options for mkdir.
make_dir() {
  path=$1
  shift
  [ -d "$path" ] || if mkdir "$@" "$path"; then inherit_owner "$path"; else [ -d "$path" ]; fi
}

# Print the $1 bytes that the controller sends unescaped. This is faster for large files, because some shells
# read a script one byte at a time. All bytes must be consumed, or this shell would execute the remainder.
receive_data() {
  echo "$ready" >&3
  { head -c "$1" || kill $$; } | { cat || { unread=$(wc -c); false; }; }
}

# Arguments: the path, the umask, then the command that prints the content.
create_file() {
  path=$1 umask=$2
  shift 2
  remove_file "$path" || return
  umask "$umask"
  set -C
  { { [ "$acl$umask" != 1077 ] || chmod 600 "$path"; } && "$@"; } >"$path"
  status=$?
  set +C
  umask "$mask"
  case $status:$1 in
    0:receive_data) [ $(($(wc -c <"$path"))) = "$2" ] && return ;;
    0:*) return ;;
    # dash reports "I/O error" for every cause, so repeat the write with cat to get the real error.
    *:printf) [ ! -f "$path" ] || "$@" | cat >>"$path" ;;
  esac
  discard_file "$path"
}
discard_file() { remove_file "$1"; return 1; }

stage_file() { create_file "$@" && { inherit_owner "$1" || discard_file "$1"; }; }

# Arguments: the path, the reference file, its word from $stats, then the command that prints the content.
stage_like() {
  path=$1 ref=$2 stat=$3
  shift 3
  if [ ! -f "$ref" ] || { [ -n "$acl" ] && has_acl "$ref"; }; then
    stage_file "$path" 077 "$@"
    return
  fi
  parse_stat "$ref" "$stat" || return
  if [ -z "$acl" ] && is_owned "$ref" && [ -G "${path%/*}/" ]; then
    case $mode in 6[0246][0246])
      create_file "$path" "0$((7 - mode / 10 % 10))$((7 - mode % 10))" "$@"
      return
    esac
  fi
  create_file "$path" 077 "$@" || return
  # If chown is not permitted, the file keeps mode 0600, and `replace_file` writes in place.
  ! chown "$owner" "$path" || chmod "$mode" "$path" || discard_file "$path"
}

# A failure is attributed to the first argument.
sync_files() { sync "$@" || discard_file "$1"; }

# Arguments: the staged file, the path, the backup path, and the path's word from $stats.
replace_file() {
  [ ! -d "$2" ] || { fail 'Is a directory'; return; }
  if [ -f "$2" ] && [ ! -h "$2" ]; then
    parse_stat "$2" "$4" || return
    if [ "$links" != 1 ] || { [ -n "$acl" ] && has_acl "$2"; } || ! has_same_owner "$1" "$2"; then
      write_in_place "$@"
      return
    fi
  fi
  mv -f "$1" "$2" && return
  error=$(mv -f "$1" "$2" 2>&1) ||
    case $error in *busy*) write_in_place "$@" ;; *) fail "$error" ;; esac
}
has_same_owner() { { is_owned "$1" && is_owned "$2"; } || [ "$(run_stat %u:%g %u:%g "$1")" = "$owner" ]; }

# Write, then truncate. On a full disk, that order keeps the blocks needed to restore the old bytes.
overwrite_file() { cat "$1" 1<>"$2" && true | dd of="$2" bs=1 seek=$(($(wc -c <"$1"))) && sync "$2"; }

write_in_place() (
  trap '' HUP INT PIPE TERM
  [ -f "$1" ] || { fail 'No such file or directory'; exit; }
  true >>"$2" && stage_file "$3" 077 cat "$2" && sync_files "$3" || exit
  if error=$(overwrite_file "$1" "$2" 2>&1); then
    rm -f "$3" "$1"
  else
    overwrite_file "$3" "$2" && rm -f "$3"
    fail "$error"
  fi
)

make_link() { if exists "$1"; then fail 'File exists'; else ln -s -- "$2" "$1"; fi; }
remove_file() { ! exists "$1" || rm -f "$1"; }
is_dir() { [ -d "$1" ] && [ ! -h "$1" ]; }
remove_dir() { ! is_dir "$1" || rmdir "$1" || ! is_dir "$1" || [ -n "$(ls -A "$1")" ]; }
remove_tree() { ! is_dir "$1" || rm -rf "$1"; }
