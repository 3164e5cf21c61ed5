#!/bin/sh
set -eu
root=/run/nvidia/driver toolkit=/usr/local/nvidia/toolkit
mkdir -p $root/usr $root/etc $root/dev $root/run/nvidia-simulator /run/nvidia/validations $toolkit
for folder in usr etc dev run/nvidia-simulator; do mount --bind /$folder $root/$folder; done
# Only the driver's root has nvidia-smi now.
mount --make-private $root/usr
mount --bind /dev/null /usr/bin/nvidia-smi
for program in nvidia-ctk nvidia-container-runtime; do
    printf '#!/bin/sh\nexec /usr/bin/%s "$@"\n' $program >$toolkit/$program
    chmod +x $toolkit/$program
done
config=/etc/containerd/config.toml
table='plugins."io.containerd.cri.v1.runtime"'
if grep -q '^version = 2' $config; then
    table='plugins."io.containerd.grpc.v1.cri"'
    sed -i "s/^\[$table\]/&\n  enable_cdi = true/" $config
fi
cat >>$config <<END
[$table.containerd.runtimes.nvidia]
  runtime_type = "io.containerd.runc.v2"
  options = {BinaryName = "$toolkit/nvidia-container-runtime", $(grep -o -m1 'SystemdCgroup = .*' $config)}
END
systemctl restart containerd
sha256sum $config >/run/nvidia/config.sha256
touch /run/nvidia/validations/toolkit-ready
