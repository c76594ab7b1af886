package services

import "autobuild/internal/proc"

// Installed reports whether this machine has the server of a recipe.
func Installed(recipe string) bool {
	has := func(program string) bool {
		_, err := proc.LookPath(program)
		return err == nil
	}
	switch recipe {
	case "postgres":
		return findPostgres() != ""
	case "redis":
		return has("redis-server") || has("valkey-server")
	}
	return false
}
