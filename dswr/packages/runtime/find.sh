# Print the paths of uv and of a usable Python, one per line, empty if not found. Write no file.
# Arguments: the system, the configured interpreter or '', and the minimum version as MAJOR,MINOR.
system=$1 configured=$2 minimum=$3 uv=
IFS=:
set -f
set -- $PATH /opt/homebrew/bin /usr/local/bin /home/linuxbrew/.linuxbrew/bin "$HOME/.local/bin"
set +f

is_program() { case $1 in /*) [ -f "$1" ] && [ -x "$1" ] ;; *) false ;; esac; }

for dir in "$@" "$HOME/.cargo/bin"; do
  if is_program "$dir/uv"; then uv=$dir/uv; break; fi
done
printf '%s\n' "$uv"

# Print the base interpreter, because a virtual environment can be temporary.
probe="import sys; assert sys.version_info >= ($minimum)"
[ -n "$uv" ] || probe="$probe; import venv, ensurepip"
probe="$probe; print(sys._base_executable)"

try_python() {
  is_program "$1" || return
  # Apple's stub opens a dialog on the user's screen.
  if [ "$system" = darwin ] && [ "$1" -ef /usr/bin/python3 ]; then return; fi
  "$1" -I -B -c "$probe" && exit
}

case $configured in
  '') ;;
  '~/'*) try_python "$HOME/${configured#??}"; exit ;;
  *) try_python "$(command -v "$configured")"; exit ;;
esac
for dir in "$@" "${UV_PYTHON_INSTALL_DIR:-${XDG_DATA_HOME:-$HOME/.local/share}/uv/python}"/*/bin; do
  for python in "$dir/python3" "$dir"/python3.[1-9][0-9]; do try_python "$python"; done
done
