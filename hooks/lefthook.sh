# lefthook sources this in every hook that it generates, as the `rc` of its local config.

mnema_dir=$(git rev-parse --git-common-dir)/mnema
# In a new worktree, or after `git clean`, lefthook would generate its hooks again without this file.
for mnema_config in lefthook-local.* .lefthook-local.* .config/lefthook-local.* ''; do
  [ ! -e "$mnema_config" ] || break
done
[ -n "$mnema_config" ] || command -p cp "$mnema_dir/lefthook-local.yml" .
. "$mnema_dir/hook.sh"
