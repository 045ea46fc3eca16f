#!/bin/bash -p
# Stands first on a check's PATH under the names of several programs, and starts the real one with its reporter on.
# -p keeps this shell from reading BASH_ENV and the caller's options.
here=/opt/propr/node_modules/reporters
results=/opt/propr/results
program=${0##*/}

# A version manager that looks for the system's program would otherwise find this one again, for ever.
path=:$PATH:
while [[ $path == *":$results/bin:"* ]]; do path=${path/":$results/bin:"/:}; done
path=${path#:}
PATH=${path%:}

preload=--require=$here/preload.cjs

# Tests get the environment that they would have without reporters, so a runner that they start reports nothing.
hide_reporters() {
  NODE_OPTIONS=${NODE_OPTIONS/"$preload"/}
  NODE_OPTIONS=${NODE_OPTIONS# }
  PYTHONPATH=${PYTHONPATH/"$here/python"/}
  PYTHONPATH=${PYTHONPATH#:}
  [[ $NODE_OPTIONS ]] || unset NODE_OPTIONS
  [[ $PYTHONPATH ]] || unset PYTHONPATH
}

case $program in
  node)
    if [[ " $* $NODE_OPTIONS " =~ \ --((experimental-)?permission|build-snapshot|snapshot-blob|experimental-policy)[\ =] ]]; then
      # Node would refuse to load the preload.
      hide_reporters
    elif [[ $NODE_OPTIONS != *"$preload"* ]]; then
      export NODE_OPTIONS="$preload${NODE_OPTIONS:+ $NODE_OPTIONS}"
    fi
    ;;
  go | cargo)
    if [[ " $* " == *" test "* || " $* " == *" t "* ]] && type -P node >/dev/null; then
      hide_reporters
      exec node "$here/$program.cjs" "$@"
    fi
    ;;
  ctest)
    hide_reporters
    # These options run no tests, or may name a report of their own.
    if [[ ! " $* " =~ \ (--output-junit|--preset|--build-and-test|--show-only|--print-labels|--version|--help|-[NSDTM]) ]] &&
      [[ $(ctest --help 2>/dev/null) == *--output-junit* ]]; then
      exec ctest --output-junit "$results/$$-$RANDOM.xml" "$@"
    fi
    ;;
  bun)
    if [[ $1 == test ]]; then
      hide_reporters
      if [[ " $* " != *" --reporter"* && $(bun test --help 2>&1) == *--reporter-outfile* ]] && ! grep -qs junit bunfig.toml; then
        exec bun test --reporter=junit "--reporter-outfile=$results/$$-$RANDOM.xml" "${@:2}"
      fi
    else
      # Bun does not load the preload, which would keep the shims on the PATH of the scripts that it runs.
      exec env "PATH=$results/bin:$PATH" "$(type -P bun)" "$@"
    fi
    ;;
  *)
    [[ $PYTHONPATH == "$here/python"* ]] || export PYTHONPATH=$here/python${PYTHONPATH:+:$PYTHONPATH}
    ;;
esac
exec "$program" "$@"
