# Turns PID 1 of fresh namespaces into a node's systemd. Usage: boot.sh NODE_FOLDER CGROUP_PROCS...
set -eu
folder=$1
shift

# A cgroup namespace is rooted where its creator stands, so join the node's cgroups first.
if [ $# -gt 0 ]; then
    for members; do echo 0 >"$members"; done
    exec unshare --cgroup sh "$0" "$folder"
fi

mount --bind "$folder/root" "$folder/root"
cd "$folder/root"
mount -t proc proc proc
mount -t sysfs -o ro sysfs sys
mount -t tmpfs -o mode=755 tmpfs run
mount -t tmpfs -o mode=755 tmpfs dev
[ ! -e "$folder/registry" ] || mount --bind "$folder/registry/" var/lib/docker-registry

# Only the network's settings belong to the node. The others are the host's, and stay read-only.
mount --bind proc/sys proc/sys
mount --bind proc/sys/net proc/sys/net
mount -o remount,bind,ro proc/sys
echo 1 >proc/sys/net/ipv4/ip_forward

pretend() {
    file=$folder/$(echo "$1" | tr / .)
    echo "$2" >"$file"
    mount --bind -o ro "$file" "proc/sys/$1"
}
# The kubelet insists on these values.
pretend vm/overcommit_memory 1
pretend vm/panic_on_oom 0
pretend kernel/panic 10
pretend kernel/panic_on_oops 1
pretend kernel/keys/root_maxkeys 1000000
pretend kernel/keys/root_maxbytes 25000000
# Ansible's reboot module waits for this one to change.
pretend kernel/random/boot_id "$(cat proc/sys/kernel/random/uuid)"

mknod -m 666 dev/null c 1 3
mknod -m 666 dev/zero c 1 5
mknod -m 666 dev/full c 1 7
mknod -m 666 dev/random c 1 8
mknod -m 666 dev/urandom c 1 9
mknod -m 666 dev/tty c 5 0
mknod -m 644 dev/kmsg c 1 3 # a second null device, which keeps the node out of the host's kernel log
mkdir dev/pts
mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts dev/pts
ln -s pts/ptmx dev/ptmx
touch "$folder/console.log" dev/console
mount --bind "$folder/console.log" dev/console

if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
    mount -t cgroup2 cgroup2 sys/fs/cgroup
else
    mount -t tmpfs -o mode=755 tmpfs sys/fs/cgroup
    while IFS=: read -r _ controllers _; do
        name=${controllers#name=}
        [ -d "/sys/fs/cgroup/${name:=unified}" ] || continue
        mkdir "sys/fs/cgroup/$name"
        case $controllers in
        '') mount -t cgroup2 cgroup2 "sys/fs/cgroup/$name" ;;
        name=*) mount -t cgroup -o "none,$controllers" cgroup "sys/fs/cgroup/$name" ;;
        *) mount -t cgroup -o "$controllers" cgroup "sys/fs/cgroup/$name" ;;
        esac
        case $name in
        *,*) for alias in $(echo "$name" | tr , ' '); do ln -s "$name" "sys/fs/cgroup/$alias"; done ;;
        esac
    done <proc/self/cgroup
fi

pivot_root . mnt
export PATH=/usr/sbin:/usr/bin
hash -r
umount --lazy /mnt
mount --make-rshared /
exec env -i container=hami-lab setpriv --bounding-set=-sys_module,-sys_time,-sys_rawio /sbin/init
