# Puts the hook back, for a command such as `NODE_OPTIONS=--experimental-vm-modules jest`.
. "$ab_hooks/prelude.sh"
case "${NODE_OPTIONS-} $*" in
*"$ab_hooks"* | *-permission*) ;;
*) ab_hook_node ;;
esac
# npm is itself run by Node, and its scripts need the stand-in too. So the hook puts this folder on PATH again.
export AUTOBUILD_CENSUS_NODE="$ab_folder"
exec "$ab_real" "$@"
