#!/bin/sh
# Ends a worker and its descendants. The first line of input is the worker's process id, which is
# also the id of its process group. The end of the input is the order to kill.

read -r worker || exit 0
read -r _

# Usually the worker has ended by itself, and has left nothing behind.
kill -s 0 -- "-$worker" || exit 0

# A descendant may have made a group of its own, as `timeout` does. So this lists each process
# whose parent, or whose group's leader, is already on the list, and any group that it leads.
descendants=$(ps -A -o pid= -o ppid= -o pgid= | awk -v worker="$worker" '
    { parent[$1] = $2; group[$1] = $3 }
    END {
        listed[worker] = 1
        do {
            added = 0
            for (id in parent) {
                if (!(id in listed) && (parent[id] in listed || group[id] in listed)) {
                    listed[id] = added = 1
                    print id, "-" id
                }
            }
        } while (added)
    }')

for target in "-$worker" $descendants; do
    kill -s KILL -- "$target"
done
