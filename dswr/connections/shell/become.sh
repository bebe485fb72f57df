# Replace this shell with a shell of another user. Arguments: the user, and the gid to use if that user has no
# passwd entry (given only for the owner of a home directory). Return only if the shell already runs as that
# user, or the user does not exist.
become_user() {
  if find_user "$1"; then
    groups=--init-groups
  elif [ -n "$2" ]; then
    uid=$1 gid=$2 groups=--clear-groups
  else
    emit unknown
    return
  fi
  euid=$(id -u)
  [ "$uid" != "$euid" ] || { emit same; return; }
  # Keep the PATH entries of a container image, and drop those in the previous user's home directory.
  rest=$PATH: path=
  while [ -n "$rest" ]; do
    case $rest in "${HOME:-/root}"/*) ;; *) path=$path:${rest%%:*} ;; esac
    rest=${rest#*:}
  done
  PATH=$PATH:/usr/bin:/bin:/usr/sbin:/sbin
  set -- env -i HOME="${home:-/}" USER="$name" LOGNAME="$name" SHELL="${shell:-$sh}" PATH="${path#:}" \
    "$sh" -c "echo $end; exec $sh"
  cd /
  emit switched
  if [ "$euid" = 0 ]; then
    if setpriv --reuid "$uid" --regid "$gid" $groups true 2>&-; then
      exec setpriv --reuid "$uid" --regid "$gid" $groups "$@"
    elif [ -n "$name" ] && su -s "$sh" -c true -- "$name" 2>&-; then
      exec su -s "$sh" -c 'exec "$@"' -- "$name" sh "$@"
    elif [ -z "$name" ] && nsenter -S "$uid" -G "$gid" true 2>&-; then
      # BusyBox has no other way to switch to a uid without a name.
      exec nsenter -S "$uid" -G "$gid" "$@"
    fi
  fi
  exec sudo -n -u "${name:-#$uid}" -- "$@"
}
