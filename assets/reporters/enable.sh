# Read by a check's shell before its command. It switches the reporters on through the environment alone.
propr_enable_reporters() {
  local here=${BASH_SOURCE[0]%/*} shims=/opt/propr/results/bin program missing=()
  for program in "$here"/programs/*; do
    # A shim for a program that is not installed would mislead `command -v`.
    if [[ ! -L $shims/${program##*/} ]] && type -P "${program##*/}" >/dev/null; then missing+=("$program"); fi
  done
  if ((${#missing[@]})); then ln -s "${missing[@]}" "$shims" 2>/dev/null; fi
  export PATH=$shims:$PATH
  export NODE_OPTIONS="--require=$here/preload.cjs${NODE_OPTIONS:+ $NODE_OPTIONS}"
  export PYTHONPATH=$here/python${PYTHONPATH:+:$PYTHONPATH}
}
propr_enable_reporters
unset -f propr_enable_reporters
