#!/bin/bash
# Usage: kernel.sh FOLDER PACKAGE COMMAND...
# Runs a command as root under the kernel of a Debian package, which is unpacked into FOLDER and not installed.
# The machine is emulated and has no network. It sees this one's files, and cannot change them.
set -euo pipefail

# Seconds for the whole run.
DEADLINE=3600
MODULES=(virtio_pci 9pnet_virtio 9p overlay unix_diag)

package=$2
# A name such as linux-image-amd64 only stands for the newest of its kind.
[[ $package == linux-image-[0-9]* ]] ||
	package=$(apt-cache depends "$package" | awk '/Depends: linux-image/ { print $2; exit }')
folder=$(realpath -m "$1/$package")
shift 2

unpack() {
	mkdir -p "$folder"
	(cd "$folder" && apt-get download -q "$package")
	dpkg-deb -x "$folder"/*.deb "$folder"
	depmod -b "$folder" "$(ls "$folder/lib/modules")"
	rm "$folder"/*.deb
	touch "$folder/unpacked"
}

write_ramdisk() {
	local root=$folder/ramdisk number=10 module

	rm -rf "$root"
	mkdir -p "$root"/{host,modules}
	cp /bin/busybox "$root"
	for module in $(modprobe -d "$folder" -S "$(ls "$folder/lib/modules")" --show-depends -a "${MODULES[@]}" |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }'); do
		xz -dcf "$module" >"$root/modules/$number.ko"
		((number++))
	done
	{
		printf 'export PATH=%q EBFUZZ_BIN=%q HOME=/var/tmp TMPDIR=/var/tmp LANG=C.UTF-8\n' "$PATH" "${EBFUZZ_BIN:-}"
		printf 'ip link set lo up; uname -r; cd %q && ' "$PWD"
		printf '%q ' "$@"
		echo '</dev/null 2>&1 | cat; echo "exit status ${PIPESTATUS[0]}"; /run/busybox poweroff -f'
	} >"$root/command"
	cat >"$root/init" <<-'END'
		#!/busybox sh
		set -e
		for module in /modules/*; do /busybox insmod "$module"; done
		/busybox mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 host /host
		cd /host
		/busybox mount -t proc proc proc
		/busybox mount -t sysfs sys sys
		/busybox mount -t devtmpfs dev dev
		/busybox mkdir dev/shm dev/pts
		/busybox ln -s /proc/self/fd dev/fd
		for stream in 0:in 1:out 2:err; do /busybox ln -s "fd/${stream%:*}" "dev/std${stream#*:}"; done
		/busybox mount -t devpts pts dev/pts
		for path in run var/tmp dev/shm; do /busybox mount -t tmpfs tmpfs $path; done
		/busybox mkdir run/upper run/work
		/busybox chmod 1777 run/upper
		/busybox mount -t overlay -o lowerdir=tmp,upperdir=run/upper,workdir=run/work overlay tmp
		/busybox cp /busybox /command run
		exec /busybox switch_root /host /bin/bash /run/command
	END
	chmod +x "$root/init"
	(cd "$root" && find . | cpio --quiet -o -H newc) >"$folder/ramdisk.cpio"
}

[ -e "$folder/unpacked" ] || unpack
write_ramdisk "$@"
timeout --foreground $DEADLINE qemu-system-x86_64 -accel tcg -cpu max -m 3G -nodefaults -display none -no-reboot \
	-serial stdio -kernel "$folder"/boot/vmlinuz-* -initrd "$folder/ramdisk.cpio" \
	-append 'console=ttyS0 loglevel=1 panic=-1 mitigations=off' \
	-virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap </dev/null |
	tee "$folder/log"
grep -q '^exit status 0' "$folder/log"
