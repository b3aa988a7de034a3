# Starts the project's service, if it has one, and then becomes the command.
# Arguments: the command, the service, its readiness check, the seconds to wait for it, a
# temporary folder, and any limit on threads. The project may have set TMPDIR and PATH to anything.

temp=$5
# The first is how bash spells it, and the second how dash does. A lower limit stays as it is.
[ -z "$6" ] || ulimit -u "$6" 2>/dev/null || ulimit -p "$6" 2>/dev/null

listening() {
    { grep -h ' 0A ' /proc/net/tcp /proc/net/tcp6; grep ' 00010000 ' /proc/net/unix; } 2>/dev/null | wc -l
}

give_up() {
    cat "$temp/service.log"
    printf '\nThe service %s.\n' "$1"
    exit 1
}

if [ -n "$2" ]; then
    before=$(listening)
    open=0
    deadline=$(($(date +%s) + $4))
    { /bin/sh -c "$2"; echo $? >"$temp/.service-exit"; } </dev/null >"$temp/service.log" 2>&1 &
    while :; do
        code=$(cat "$temp/.service-exit" 2>/dev/null)
        [ "${code:-0}" = 0 ] || give_up "exited with $code"
        if [ -n "$3" ]; then
            /bin/sh -c "$3" </dev/null >/dev/null 2>&1 && break
        else
            # Ready once it has put itself in the background, or has listened for two seconds.
            # Where there is no /proc to tell, the two seconds count from its start.
            [ ! -e /proc/net ] || [ "$(listening)" -gt "$before" ] && open=$((open + 1))
            [ -n "$code" ] || [ "$open" -ge 20 ] && break
        fi
        [ "$(date +%s)" -lt "$deadline" ] || give_up "was not ready after $4 s"
        sleep 0.1
    done
fi

: >"$temp/.started"
exec /bin/sh -c "$1"
