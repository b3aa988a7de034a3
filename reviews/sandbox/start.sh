# Starts the project's service, if it has one, and then becomes the command.
# Arguments: the command, the service, its readiness check, and the seconds to wait for it.

listening() {
    { grep -h ' 0A ' /proc/net/tcp /proc/net/tcp6; grep ' 00010000 ' /proc/net/unix; } 2>/dev/null | wc -l
}

give_up() {
    cat "$TMPDIR/service.log"
    echo "The service $1."
    exit 1
}

if [ -n "$2" ]; then
    before=$(listening)
    open=0
    deadline=$(($(date +%s) + $4))
    { sh -c "$2"; echo $? >"$TMPDIR/.service-exit"; } </dev/null >"$TMPDIR/service.log" 2>&1 &
    while :; do
        code=$(cat "$TMPDIR/.service-exit" 2>/dev/null)
        [ "${code:-0}" = 0 ] || give_up "exited with $code"
        if [ -n "$3" ]; then
            sh -c "$3" </dev/null >/dev/null 2>&1 && break
        else
            # Ready once it has put itself in the background, or has listened for two seconds.
            [ "$(listening)" -gt "$before" ] && open=$((open + 1))
            [ -n "$code" ] || [ "$open" -ge 20 ] && break
        fi
        [ "$(date +%s)" -lt "$deadline" ] || give_up "was not ready after $4 s"
        sleep 0.1
    done
fi

: >"$TMPDIR/.started"
exec sh -c "$1"
