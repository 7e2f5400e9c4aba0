#!/bin/sh
# Written by `mnema hooks install`. A hook that stood here before is in ../hooks-before-mnema, and still runs.
[ ! -d .git ] || mnema_dir=.git/mnema
: "${mnema_dir:=$(git rev-parse --git-common-dir)/mnema}"; [ ! -f "$mnema_dir/hook.sh" ] || . "$mnema_dir/hook.sh"
name=${0##*/}
before=${0%/*}/../hooks-before-mnema/${name%.legacy}
[ ! -x "$before" ] || "$before" "$@" || exit
