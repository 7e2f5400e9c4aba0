# mnema's part of the pre-commit, post-commit and pre-push hooks. `mnema hooks install` copies it to
# .git/mnema/, below safe-path.sh, and one line near the top of each hook sources it.
#
# It first runs that hook again, in a subshell where this file does nothing. So the rest of the hook
# can refuse, read stdin, `exit` or `exec` as it always did, and mnema judges what it leaves staged.
# It runs under the hook's own shell and options, `-e` and `-u` among them.

[ -z "${mnema_hook-}" ] || return 0
mnema_hook=${0##*/}
mnema_hook=${mnema_hook%.legacy}

case $mnema_hook in
pre-commit)
  (. "$0")
  ;;
pre-push)
  mnema_refs=$(mnema_safe_path && cat && echo .)
  mnema_refs=${mnema_refs%.}
  # The rest of the hook need not read them.
  (trap '' PIPE && printf %s "$mnema_refs" 2>/dev/null || :) | (. "$0")
  ;;
post-commit)
  # `git commit <path>` commits from an index of its own, so the real one lacks what pre-commit staged.
  mnema_staged=${GIT_DIR:-.git}/mnema-staged
  if [ -f "$mnema_staged" ]; then
    (
      mnema_safe_path
      git --literal-pathspecs reset --quiet --pathspec-from-file="$mnema_staged" --pathspec-file-nul HEAD &&
        rm -f "$mnema_staged"
    )
  fi
  return 0
  ;;
*) return 0 ;;
esac
mnema_status=$?
[ $mnema_status = 0 ] || exit $mnema_status

mnema_safe_path
# A graphical client has neither the shell's PATH nor its MNEMA_HOME, so both were noted at installation.
. "$mnema_dir/paths.sh"
if [ -z "${MNEMA_HOME-}" ] && [ -w "$mnema_home" ]; then export MNEMA_HOME="$mnema_home"; fi
if [ -x "$mnema_node" ]; then PATH=$PATH:${mnema_node%/*}; else mnema_node=$(command -v node) || :; fi

if [ -n "$mnema_node" ] && [ -f "$mnema_program" ]; then
  set -- "$mnema_node" "$mnema_program" git-hook "$mnema_hook" "$mnema_dir" "$@"
elif command -v mnema >/dev/null; then
  set -- mnema git-hook "$mnema_hook" "$mnema_dir" "$@"
else
  if [ -z "$mnema_node" ]; then mnema_lost='Node.js is'; else mnema_lost="$mnema_program is"; fi
  printf '%s\n' "✗ the $mnema_hook hook cannot find mnema: $mnema_lost gone, and there is no mnema on the PATH" \
    "  Install it again, then run: mnema hooks install. To go on unchecked, once: git ${mnema_hook#pre-} --no-verify" >&2
  exit 1
fi

[ "$mnema_hook" = pre-push ] || exec "$@"
printf %s "$mnema_refs" | "$@"
exit
