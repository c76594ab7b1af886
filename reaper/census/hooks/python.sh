# Puts the hook back, for a command such as `PYTHONPATH=src pytest`.
case :${PYTHONPATH-}: in
*:"$ab_hooks":*) ;;
*) export PYTHONPATH="$ab_hooks${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
exec "$ab_real" "$@"
