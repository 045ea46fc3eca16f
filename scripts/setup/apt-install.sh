#!/bin/sh
# Installs the named packages, as root, and leaves their servers off: the tests start throwaway ones of their own.
set -u

new_units=
for unit in postgresql.service redis-server.service docker.service docker.socket containerd.service; do
  systemctl cat "$unit" >/dev/null 2>&1 || new_units="$new_units $unit"
done

# Packages ask this program before they start a server, and 101 means no. An administrator's own is left in charge.
policy=/usr/sbin/policy-rc.d
if [ ! -e "$policy" ] && [ ! -L "$policy" ]; then
  trap 'rm -f "$policy"' EXIT
  trap 'exit 1' HUP INT TERM
  printf '#!/bin/sh\nexit 101\n' >"$policy"
  chmod 755 "$policy"
fi

DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
  apt-get install -y -qq --no-install-recommends --no-remove --no-upgrade -o DPkg::Lock::Timeout=120 "$@"
status=$?

# Nor at the next boot.
for unit in $new_units; do systemctl disable "$unit" >/dev/null 2>&1; done
exit "$status"
