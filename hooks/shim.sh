#!/bin/sh
# Written by `mnema hooks install`. A hook that stood here before is in ../hooks-before-mnema, and still runs.
name=${0##*/}
before=${0%/*}/../hooks-before-mnema/${name%.legacy}
[ ! -x "$before" ] || "$before" "$@" || exit
