# sudo, as ebfuzz sees it: root, with the invoking user's ids in the environment.

SUDOER=4321

# Moves to $home, a copy of this folder that is the sudoer's, since bats's are closed to others. Teardown removes it.
as_sudoer() {
	home=$(mktemp -d -p /tmp)
	cp -r ./* "$home"
	cd "$home" || return
	chown -R $SUDOER:$SUDOER .
	export SUDO_UID=$SUDOER SUDO_GID=$SUDOER XDG_CACHE_HOME=$home/cache
}
