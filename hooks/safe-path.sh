# Takes out of the PATH every relative entry, and every folder inside the checkout that holds the current
# folder, such as its node_modules/.bin. The user's home and what lies above it are no checkout.
# It starts no program.
mnema_safe_path() {
  mnema_top=
  mnema_up=$PWD
  while [ -n "$mnema_up" ]; do
    case ${HOME-}/ in "$mnema_up"/*) break ;; esac
    if [ -e "$mnema_up/.git" ] || [ -e "$mnema_up/.mnema" ]; then mnema_top=$mnema_up; fi
    case $mnema_up in */*) mnema_up=${mnema_up%/*} ;; *) break ;; esac
  done
  mnema_rest=${PATH-}:
  PATH=
  while [ -n "$mnema_rest" ]; do
    mnema_entry=${mnema_rest%%:*}
    mnema_rest=${mnema_rest#*:}
    case $mnema_entry in /*) ;; *) continue ;; esac
    mnema_up=$mnema_entry
    while [ -n "$mnema_up" ] && ! [ "$mnema_up" -ef "$mnema_top" ]; do mnema_up=${mnema_up%/*}; done
    [ -n "$mnema_up" ] || PATH=${PATH:+$PATH:}$mnema_entry
  done
  PATH=${PATH:-/usr/bin:/bin}
}

