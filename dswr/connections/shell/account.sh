# Identify the account and load its login environment. Every script in this directory is POSIX sh that forks
# as little as possible. Names are short because the scripts are sent on every connection; `load_script`
# strips comment lines and whitespace. The controller sets $sh, $sep (the marker that ends each field of a
# reply) and $end (the marker that ends the reply).
nl='
'
emit() { printf "%s$sep" "$@"; }
exists() { [ -e "$1" ] || [ -h "$1" ]; }

# locks.sh and run.sh redefine these two functions.
release_locks() { :; }
kill_job() { :; }
clean_up() { trap '' HUP INT PIPE TERM; release_locks; kill_job; }
trap clean_up EXIT
# dash defers a signal while it waits for input, and can deliver it in the middle of the EXIT trap.
trap 'clean_up; exit 1' HUP INT PIPE TERM

# Look up a user name or uid. Set $name, $uid, $gid, $home and $shell.
find_user() {
  entry=$(getent passwd "$1" 2>&- || id -P "$1" 2>&- || awk -F: -v u="$1" '$1 == u || $3 == u' /etc/passwd)
  entry=${entry%%"$nl"*}
  name=${entry%%:*} shell=${entry##*:} home=${entry%:*} uid=${entry#*:*:}
  home=${home##*:} gid=${uid#*:}
  uid=${uid%%:*} gid=${gid%%:*}
  [ -n "$entry" ]
}

# Run the login shell in the arguments, and print its umask and exported variables. $request also goes to its
# stdin, for csh and for a profile that execs another shell. Reading stops at the second marker, because a
# daemon that the profile starts can keep the pipe open indefinitely.
read_login() {
  printf '\n\n\n%s\n' "$request" | "$@" 2>&1 | {
    while IFS= read -r line && [ "$line" != "$sep" ]; do :; done
    while IFS= read -r line && [ "$line" != "$sep" ]; do printf '%s\n' "$line"; done
  }
}

# Apply the login environment; call this in a subshell or before an exec. The initial PATH is appended, so a
# profile that resets PATH does not hide the directories that a container image added.
log_in() {
  unset LC_ALL
  command eval "$login"
  case :$PATH: in *":$base_path:"*) ;; *) PATH=$PATH:$base_path ;; esac
}

# Arguments: the home directory (empty for the account's own), then the variables to unset in another home.
open_account() {
  PATH=/ printf '' || { emit no-printf; return 1; }
  if [ -z "$HOME" ] || [ -z "$SHELL" ]; then
    find_user "$(id -u)"
    HOME=${HOME:-$home} SHELL=${SHELL:-${shell:-$sh}}
  fi
  export HOME SHELL PATH
  if [ -n "$1" ] && [ ! "$1" -ef "$HOME" ]; then
    HOME=$1
    shift
    [ $# = 0 ] || unset "$@"
  else
    HOME=${1:-$HOME}
  fi
  [ -d "$HOME" ] || { emit no-home "$HOME"; return 1; }
  if [ ! -O "$HOME" ] && [ "$(id -u)" = 0 ]; then
    emit not-owner "$HOME" "$(ls -dnL "$HOME")"
    return 1
  fi
  cd "$HOME" || cd /
  request="exec $sh -c 'echo; echo $sep; printf mask=; umask; export -p; echo $sep'"
  case $SHELL in
    *csh) login=$(read_login "$SHELL" -l) ;;
    *) login=$(read_login "$SHELL" -l -c "$request") ;;
  esac
  [ -n "$login" ] || login=$(read_login "$sh" -l -c "$request")
  [ -n "$login" ] || login=$(read_login "$sh" -c "$request")
  eval "${login%%"$nl"*}"
  umask "$mask"
  base_path=$PATH
  export PATH="/usr/bin:/bin:/usr/sbin:/sbin:$PATH" LC_ALL=C
  system=linux
  [ -e /proc/sys/kernel/ostype ] || system=$(uname -s | tr A-Z a-z)
  emit ok "$HOME" "$system"
}

find_command() {
  rest=$PATH:
  while [ -n "$rest" ]; do
    file=${rest%%:*} rest=${rest#*:}
    case $file in /*) file=${file%/}/$1 ;; *) continue ;; esac
    if [ -f "$file" ] && [ -x "$file" ]; then emit "$file"; return; fi
  done
  emit ''
}
