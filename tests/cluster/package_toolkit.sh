# Moves a node's simulated toolkit into an unsigned repository with the layout of NVIDIA's.
set -eu
folder=/srv/nvidia/stable/deb/$(dpkg --print-architecture)
mkdir -p "$folder" /tmp/nvidia-container-toolkit-base/usr/bin
mv /usr/bin/nvidia-container-runtime /usr/bin/nvidia-ctk /usr/bin/nvidia-cdi-hook /tmp/nvidia-container-toolkit-base/usr/bin
: > /etc/apt/sources.list  # The lab cannot reach Debian.
cd "$folder"
for name in nvidia-container-toolkit nvidia-container-toolkit-base libnvidia-container-tools libnvidia-container1; do
    mkdir -p /tmp/$name/DEBIAN
    printf 'Package: %s\nVersion: 1.17.8\nArchitecture: all\nMaintainer: lab\nDescription: simulated\n' $name \
        | tee /tmp/$name/DEBIAN/control >> Packages
    dpkg-deb --build /tmp/$name $name.deb > /dev/null
    printf 'Filename: ./%s.deb\nSize: %s\nSHA256: %s\n\n' $name "$(wc -c < $name.deb)" "$(sha256sum $name.deb | cut -c-64)" >> Packages
done
printf 'Date: %s\nSHA256:\n %s %s Packages\n' "$(date -Ru -d yesterday)" "$(sha256sum Packages | cut -c-64)" "$(wc -c < Packages)"
