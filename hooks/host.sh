# What an agent host's hooks run. `mnema agent install` copies it to the machine's home, below two
# lines that set $node and $program, and safe-path.sh. If an upgrade has moved either, the one on the PATH is used.

# A checkout can set a hook's environment, and Node loads the code that this variable names.
unset NODE_OPTIONS

mnema_safe_path
if [ -x "$node" ]; then PATH=$PATH:${node%/*}; else node=$(command -v node); fi
if [ -n "$node" ] && [ -f "$program" ]; then exec "$node" "$program" "$@"; fi
if [ -n "$node" ] && command -v mnema >/dev/null; then exec mnema "$@"; fi

if [ -z "$node" ]; then lost='Node.js is'; else lost="$program is"; fi
printf '%s\n' "✗ the hook cannot find mnema: $lost gone, and the PATH has no other" \
  "  Install it again, then run: mnema agent install $2" >&2
exit 1
